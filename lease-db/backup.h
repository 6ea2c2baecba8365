#pragma once

#include <memory>

#include "lease-db/verify.h"

namespace leasehold {

// Turns the dump that Store::dump() gives into a backup: a database file that a server takes as its
// data.mdb. The file gets its name only once it is whole, verified and synced.
class BackupWriter {
 public:
  struct Result {
    StoreSummary summary;
    uint64_t bytes = 0;
    // Compacted ones, which cost the backup their events and all before them, but no lease.
    uint64_t damaged_batches = 0;
  };

  // Refuses a path that exists.
  explicit BackupWriter(const std::string& path);
  ~BackupWriter();

  // The dump, in pieces of any size.
  void add(Bytes piece);
  Result finish();

 private:
  class Impl;
  std::string path_;
  std::unique_ptr<Impl> impl_;
};

}  // namespace leasehold
