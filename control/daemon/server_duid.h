#pragma once

#include "control/core/committer.h"

namespace leasehold {

// The configured DUID if there is one, else the stored one, which is made at the first start.
Buffer server_duid(const Buffer& configured, const Store& store, Committer& committer);

}  // namespace leasehold
