#pragma once

#include "control/api/router.h"

namespace leasehold {

struct Core;

// GET /v1/search?text=&limit=
//
// The first leases and hosts that fit what somebody has typed: addresses, a MAC, or a piece of one
// or of a name.
void add_search_route(api::Router& router, const Core& core);

}  // namespace leasehold
