#pragma once

#include "control/api/json.h"
#include "control/config/config.h"
#include "control/core/lease_clock.h"
#include "control/log/warnings.h"
#include "dataplane/runtime/runtime.h"
#include "dataplane/snapshot/network.h"

namespace leasehold {

class StoreIndex;

// What the process keeps for as long as it runs, whether it answers clients or stands by.
struct Premises {
  const Config& running;  // the [server], [[port]] and [cluster] that it started with
  Warnings& warnings;
  Store& store;
  StoreIndex& index;
  LeaseClock& clock;
  Runtime& runtime;
  // Adds to `status` what is not a Core's to say.
  std::function<void(api::Json&)> complete_status;

  std::vector<std::string> kernel_interfaces() const;
  Network network() const;
};

}  // namespace leasehold
