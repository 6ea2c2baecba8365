#pragma once

#include <functional>

#include "control/server/server_control.h"

namespace leasehold::daemon {

// Starts the server of a configuration file as the daemon would, but with no port and no thread, so
// that it answers nobody and runs no hook. It then does the work, and stops. With `dry_run`,
// nothing that it does is kept. Throws Error if a server is using the store, or the store is a
// cluster's.
void with_offline_server(const server::CandidateConfig& file, const config::Config& settings,
                         bool dry_run, const std::function<void(server::ServerControl&)>& work);

}  // namespace leasehold::daemon
