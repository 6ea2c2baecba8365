#pragma once

#include <atomic>

#include "tools/leasestorm/report.h"
#include "tools/leasestorm/settings.h"

namespace leasehold::storm {

// Drives a fleet over a port, until its work is done or `interrupted` is set.
RunResult run(const Settings& settings, const std::atomic<bool>& interrupted);

}  // namespace leasehold::storm
