#pragma once

#include "control/server/server_control.h"
#include "control/sys/periodic_thread.h"
#include "control/sys/warnings.h"
#include "dataplane/snapshot/network.h"

namespace leasehold::services {

// Something that runs beside the active server, and only there. It is made before the leases are
// loaded, and destroyed after the last commit. It owns its threads and its Warnings, so both end
// with it. A test calls its steps itself, and never start().
class Service {
 public:
  virtual ~Service() = default;

  // Once a configuration is in force, and before the first client is answered.
  virtual void start() = 0;
  // Before the last commit. It may come twice, or without start().
  virtual void stop() = 0;

  // The interfaces or their addresses have changed.
  virtual void follow(const Network& /*network*/) {}
  // SIGHUP.
  virtual void reload() {}
};

}  // namespace leasehold::services
