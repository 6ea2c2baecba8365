#pragma once

#include "control/api/router.h"

namespace leasehold {

struct Core;
class Runtime;
class Warnings;
namespace events {
class Notifier;
}

// GET /v1/status and GET /v1/pools.
void add_status_routes(api::Router& router, Core& core, const Runtime& runtime,
                       const Warnings& warnings, const events::Notifier& notifier);

}  // namespace leasehold
