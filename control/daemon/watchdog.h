#pragma once

#include "control/sys/periodic_thread.h"
#include "dataplane/runtime/heartbeat.h"

namespace leasehold::daemon {

// Has the watchdog expect `step` to run again and again. It is for steps that wait for no disk or
// peer.
sys::PeriodicThread::Step watched(std::string name, sys::PeriodicThread::Step step);

// Decides whether the process deserves to live on: its workers and watched threads all run.
class Watchdog {
 public:
  // `timeout` is the service manager's.
  explicit Watchdog(std::chrono::microseconds timeout) : timeout_(timeout) {}

  // True if each has run since this was last true. Logs those that keep it waiting for long.
  bool are_all_alive();

 private:
  using Time = std::chrono::steady_clock;

  std::chrono::microseconds timeout_;
  LivenessCheck round_;
  Time::time_point round_began_ = Time::now();
  bool has_complained_ = false;
};

}  // namespace leasehold::daemon
