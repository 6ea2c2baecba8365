#pragma once

#include "control/api/router.h"

namespace leasehold {

struct Core;

// GET /v1/pools, and GET /v1/pools/maps for a few of them in detail.
void add_pool_routes(api::Router& router, Core& core);

}  // namespace leasehold
