#pragma once

#include "lease-db/store.h"

namespace leasehold {

// What a store that has been found sound holds.
struct StoreSummary {
  uint64_t leases = 0;  // active or draining
  uint64_t rows = 0;
  uint64_t documents = 0;
  uint64_t events = 0;  // in the journal
  Seq head = 0;
  Stamp last_commit;
};

// Store::verify() for a backup, or for the data directory of a server that is stopped. It writes
// nothing.
StoreSummary verify_path(const std::string& path);

}  // namespace leasehold
