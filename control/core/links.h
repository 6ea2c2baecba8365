#pragma once

#include "control/core/compile.h"

namespace leasehold {

// Groups the topology's subnets, which are in the blueprint's order, into links with an owner each.
void form_links(Topology& topology, const Blueprint& blueprint);

}  // namespace leasehold
