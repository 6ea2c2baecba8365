#pragma once

#include <filesystem>

#include "base/descriptor.h"
#include "lease-db/store/database.h"
#include "lease-db/store/file_names.h"
#include "lease-db/store/progress.h"

namespace leasehold::db {

// The store's directory, made if need be, and locked against other servers while this lives.
class Directory {
 public:
  explicit Directory(std::filesystem::path path);

  // Creates the database if there never was one, and checks its pages before LMDB sees them.
  Environment open(uint64_t map_bytes) const;
  // For writes that sync themselves. It is made if it is missing, unless the database needs it.
  Descriptor open_log(const LogState& state) const;
  // Whether the operator has put data.wal.abandoned in the log's place, to do without its commits.
  bool is_log_abandoned() const;
  void remove_abandoned_log() const;
  // Whether that name no longer leads to the file that is open.
  bool has_lost(const char* name, int descriptor) const;

 private:
  void create_database(uint64_t map_bytes) const;

  std::filesystem::path path_;
  Descriptor lock_;
};

}  // namespace leasehold::db
