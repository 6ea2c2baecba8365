#pragma once

#include "control/api/router.h"

namespace leasehold {

struct Core;

// /v1/show, /v1/observed and /v1/release.
void add_address_routes(api::Router& router, Core& core);

}  // namespace leasehold
