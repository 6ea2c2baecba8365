#pragma once

#include "dataplane/leases/ledger.h"

namespace leasehold {

// A flag of an imported slot. The store lacks it: it lengthens a lease that is live here, and
// whose owner must stay the only writer of its row.
inline constexpr uint8_t lengthens_lease = 1 << 4;

// Takes in another server's lease or quarantine. The table needs room for it.
void take_over(Ledger& ledger, const Slot& imported);

}  // namespace leasehold
