#pragma once

#include "control/core/duty.h"
#include "dataplane/runtime/pulse.h"

namespace leasehold {

// Has the watchdog expect `turn` to come round. It is for turns that wait for no disk or peer.
Duty::Turn vital(std::string name, Duty::Turn turn);

// Decides whether the process deserves to live on: its workers and vital duties all turn.
class Watchdog {
 public:
  // `patience` is the service manager's.
  explicit Watchdog(std::chrono::microseconds patience) : patience_(patience) {}

  // True if each has turned since this was last true. Logs those that keep it waiting for long.
  bool have_all_turned();

 private:
  using Time = std::chrono::steady_clock;

  std::chrono::microseconds patience_;
  RollCall round_;
  Time::time_point round_began_ = Time::now();
  bool has_complained_ = false;
};

}  // namespace leasehold
