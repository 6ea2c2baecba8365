#pragma once

#include "lease-db/verify.h"

// A server's data directory, as a command sees it from outside the server.

namespace leasehold {

// Also if the store's database has been lost.
bool has_had_store(const std::string& directory);
bool is_store_in_use(const std::string& directory);

struct Restored {
  StoreSummary summary;
  std::string former_store;  // the folder that it was moved to; empty if there was none
};

// Gives the directory, which is made if need be, a verified copy of all that verify_path() accepts.
// The next server opens it as a restored backup. Throws Error while a server uses the directory.
Restored restore_store(const std::string& backup, const std::string& directory);

}  // namespace leasehold
