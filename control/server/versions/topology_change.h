#pragma once

#include "dataplane/snapshot/topology.h"

// What differs between two topologies, as far as it can matter to a lease that is already there.

namespace leasehold::server {

// Whether they have the same subnets and pools of prefixes, on the same links and interfaces.
// Then no lease changes its link or its owner, and none newly overlaps a pool of another length.
bool has_same_links(const Topology& before, const Topology& after);

// The ranges outside which every address keeps its place, sorted and disjoint. That is
// everything if the links differ.
std::vector<Range> changed_ranges(const Topology& before, const Topology& after);

}  // namespace leasehold::server
