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

  // Where a database is written before it becomes the store's. What lies there is removed.
  std::filesystem::path clear_draft() const;
  // Returns the folder that the former store's files were moved to, if there were any.
  std::filesystem::path replace_with_draft() const;

 private:
  std::filesystem::path move_store_aside() const;
  void adopt_draft() const;
  void create_database(uint64_t map_bytes) const;

  std::filesystem::path path_;
  Descriptor lock_;
};

// The database of a data directory, or else the path itself.
std::filesystem::path database_at(const std::filesystem::path& path);

// No server starts on that database while the result is open, and it throws Failure if one runs. A
// file that changed under a reader that LMDB does not know of would look damaged.
Descriptor keep_servers_out(const std::filesystem::path& database);

}  // namespace leasehold::db
