#pragma once

#include "control/core/committer.h"

namespace leasehold {

// Empty before the first start.
Buffer stored_server_duid(const Store& store);
void put_server_duid(Submission& submission, Bytes duid);

// The configured DUID if there is one, else the stored one, which is made at the first start.
// A cluster's nodes share one, so only the node that founds it has the say.
Buffer server_duid(const Buffer& configured, bool has_the_say, const Store& store,
                   Committer& committer);

}  // namespace leasehold
