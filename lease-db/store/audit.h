#pragma once

#include "lease-db/store/contents.h"
#include "lease-db/verify.h"

namespace leasehold::db {

// Checks all that can be checked, while commits go on, and throws Corruption at the first fault.
StoreSummary audit(Contents& contents);

// Opens a file that nobody writes, with the log beside it if it needs one, and checks its pages.
void read_file(const std::string& path, const std::function<void(Contents&)>& read);

StoreSummary audit_file(const std::string& path);

}  // namespace leasehold::db
