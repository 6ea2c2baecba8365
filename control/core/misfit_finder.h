#pragma once

#include "control/core/leftovers.h"
#include "lease-db/ranges.h"

namespace leasehold {

// Finds leases that overlap a pool or subnet of another prefix length. The table is keyed by a
// prefix's first address, so it cannot see such an overlap by itself.
class MisfitFinder {
 public:
  explicit MisfitFinder(const Topology& topology)
      : topology_(topology), prefix_pools_(prefix_pools_of(topology)), all_(prefix_pools_) {
    for (const Subnet& subnet : topology.subnets) {
      if (!subnet.retired) all_.push_back(subnet.range);
    }
    all_ = merged(std::move(all_));
  }

  bool is_misfit(Prefix leased) const {
    if (!overlaps(leased.length == 0 ? prefix_pools_ : all_, range_of(leased))) return false;
    return topology_.subnet_or_stray(leased.address).pool_of(leased.address, leased.length) ==
           nullptr;
  }

 private:
  const Topology& topology_;
  std::vector<Range> prefix_pools_;
  std::vector<Range> all_;
};

}  // namespace leasehold
