#pragma once

#include "lease-db/store/schema.h"
#include "lease-db/verify.h"

namespace leasehold::db {

// Checks all that can be checked, while commits go on, and throws Damage at the first fault.
StoreSummary audit(const Schema& schema);

// The same for a file that nobody writes.
StoreSummary audit_file(const std::string& path);

}  // namespace leasehold::db
