#pragma once

#include <memory>

#include "control/core/leftovers.h"

namespace leasehold {

// All that a topology is made from.
struct Blueprint {
  const Config& config;
  const Leftovers& leftovers;
  const Network& network;
  unsigned workers;
  const Topology* previous;  // links stay with their owners where they can; null at the start
};

std::shared_ptr<const Topology> compile_topology(const Blueprint& blueprint);

// Visits what a subnet covers: its own range, and those of its prefix pools.
template <class Visitor>
void for_each_range(const Subnet& subnet, Visitor visit) {
  visit(subnet.range);
  for (const Pool& pool : subnet.pools) {
    if (pool.kind() == Kind::prefix) visit(pool.range);
  }
}

}  // namespace leasehold
