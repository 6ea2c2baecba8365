#pragma once

#include <filesystem>

#include "lease-db/descriptor.h"
#include "lease-db/store/database.h"

namespace leasehold::db {

// The store's directory, made if need be, and locked against other servers while this lives.
class Directory {
 public:
  explicit Directory(std::filesystem::path path);

  // Creates the database if there is none, and checks its pages before LMDB sees them.
  Environment open(uint64_t map_bytes) const;

 private:
  void create_database(uint64_t map_bytes) const;

  std::filesystem::path path_;
  Descriptor lock_;
};

}  // namespace leasehold::db
