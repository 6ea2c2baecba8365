#pragma once

#include "control/config/config.h"

namespace leasehold::daemon {

// The [cluster] of a server that has one, with the default of api-url filled in from [api]. That
// stays empty if no other machine can reach the API.
config::ClusterConfig cluster_with_api_url(const config::ServerConfig& settings);

}  // namespace leasehold::daemon
