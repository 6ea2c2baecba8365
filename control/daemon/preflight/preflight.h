#pragma once

#include <span>

#include "control/config/config.h"
#include "control/daemon/preflight/machine.h"
#include "control/daemon/preflight/report.h"

namespace leasehold::daemon::preflight {

// Whether this process could serve these ports on the machine. It only reads.
Report check(const Machine& machine, const config::ServerConfig& server,
             std::span<const PortSpec> ports);

// `leasehold --preflight`: checks the real machine, prints the report and returns the exit code.
int run(const config::ServerConfig& server, std::span<const PortSpec> ports);

}  // namespace leasehold::daemon::preflight
