#pragma once

#include "control/api/router.h"

namespace leasehold {

struct Core;

// /v1/explain. A POST brings a configuration that is not applied.
void add_explain_routes(api::Router& router, Core& core);

}  // namespace leasehold
