#pragma once

#include <memory>

#include "control/core/leftovers.h"
#include "control/core/unknown_holders.h"

namespace leasehold {

// All that a topology is made from.
struct Blueprint {
  const Config& config;
  const Leftovers& leftovers;
  const UnknownHolders& unknown_holders;
  const Network& network;
  unsigned workers;
  const Topology* previous;  // links stay with their owners where they can; null at the start
};

std::shared_ptr<const Topology> compile_topology(const Blueprint& blueprint);

}  // namespace leasehold
