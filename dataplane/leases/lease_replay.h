#pragma once

#include "dataplane/leases/lease_manager.h"

namespace leasehold {

// Takes in a change that another node has made without the cluster, unless a later one has
// overtaken it. The `ends` of one that ends a lease is the latest end that the lease may have here.
// The table needs room. False if the change is a grant, and another machine has the address.
bool replay_change(LeaseManager& lease_manager, Change change);

}  // namespace leasehold
