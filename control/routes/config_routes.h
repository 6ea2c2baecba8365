#pragma once

#include "control/api/router.h"

namespace leasehold {

struct Core;
class ConfigDesk;

// /v1/config, /v1/versions and /v1/hosts.
void add_config_routes(api::Router& router, Core& core, ConfigDesk& desk);
void add_host_routes(api::Router& router, Core& core, ConfigDesk& desk);

}  // namespace leasehold
