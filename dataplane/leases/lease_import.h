#pragma once

#include "dataplane/leases/lease_manager.h"

namespace leasehold {

// Takes in another server's lease or quarantine. The table needs room for it. One with
// `lengthens_lease` is not in the store yet: that lease is live here, and its owner must stay the
// only writer of its row.
void import_lease(LeaseManager& lease_manager, const Slot& imported);

}  // namespace leasehold
