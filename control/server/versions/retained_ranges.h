#pragma once

#include <functional>

#include "base/ranges.h"
#include "control/config/compile.h"
#include "control/config/config.h"
#include "dataplane/snapshot/topology.h"
#include "lease-db/change.h"

namespace leasehold {
class Store;
}  // namespace leasehold

namespace leasehold::server {

// Adds every subnet and prefix pool of `before` that `after` does not cover.
config::RetainedRanges retire(config::RetainedRanges retained, const Topology& before,
                              std::span<const config::SubnetConfig> after);

// Tells whether `after` parts a stored lease from the link that its client is on.
std::function<bool(Change)> parting_test(const Topology& before, const Topology& after);

// Adds the ranges in which `after` parts a lease from the link that its client is on.
config::RetainedRanges strand(config::RetainedRanges retained, const Topology& before,
                              const Topology& after, const Store& store);

// Keeps what the stored leases still need, given a topology that was compiled with all of it.
// Only a search of everything finds ranges that must newly be blocked.
config::RetainedRanges still_needed(const config::RetainedRanges& retained,
                                    const Topology& topology, const Store& store,
                                    bool search_everything);

// Sorted and disjoint.
std::vector<Range> prefix_pools_of(const Topology& topology);

// Finds leases that overlap a pool or subnet of another prefix length. The table is keyed by a
// prefix's first address, so it cannot see such an overlap by itself.
class PrefixLengthConflicts {
 public:
  explicit PrefixLengthConflicts(const Topology& topology)
      : topology_(topology), prefix_pools_(prefix_pools_of(topology)), all_(prefix_pools_) {
    for (const Subnet& subnet : topology.subnets) {
      if (!subnet.retired) all_.push_back(subnet.range);
    }
    all_ = merged(std::move(all_));
  }

  bool conflicts(Prefix leased) const {
    if (!overlaps(leased.length == 0 ? prefix_pools_ : all_, range_of(leased))) return false;
    return topology_.subnet_or_stray(leased.address).pool_of(leased.address, leased.length) ==
           nullptr;
  }

 private:
  const Topology& topology_;
  std::vector<Range> prefix_pools_;
  std::vector<Range> all_;
};

}  // namespace leasehold::server
