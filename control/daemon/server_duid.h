#pragma once

#include "control/core/committer.h"

namespace leasehold {

// The configured DUID if there is one, else the stored one, which is made at the first start.
// A cluster's nodes share one, so only the node that founds it has the say.
Buffer server_duid(const Buffer& configured, bool has_the_say, const Store& store,
                   Committer& committer);

}  // namespace leasehold
