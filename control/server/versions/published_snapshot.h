#pragma once

#include <memory>
#include <vector>

#include "dataplane/leases/pool_state.h"
#include "dataplane/snapshot/snapshot.h"

namespace leasehold::server {

// A snapshot in force, with the state of its pools.
struct PublishedSnapshot {
  Snapshot snapshot;
  std::shared_ptr<const PoolStates> pool_states;
};

// Which leases a change can touch.
struct ChangeScope {
  bool everything = true;
  std::vector<Address> addresses;
  std::vector<Mac> macs;
  std::vector<Range> ranges;  // sorted and disjoint
};

}  // namespace leasehold::server
