#pragma once

#include <atomic>
#include <functional>

#include "base/error.h"
#include "control/sys/periodic_thread.h"

namespace leasehold::server {

// How a control thread waits for the workers and the disk. With no threads at all, as in tests and
// the simulator, waiting means running them: `step_threads` does that.
class Blocker {
 public:
  // While nobody waits.
  void set_stepping(std::function<void()> step_threads) { step_threads_ = std::move(step_threads); }

  // Calls `sleep` between checks. Throws Stopping if the server stops first.
  void until(const std::function<bool()>& done, const std::function<void()>& sleep) const {
    while (!done()) {
      if (abandoned_) throw sys::Stopping();
      (step_threads_ ? step_threads_ : sleep)();
    }
  }

  // Call this only once the workers have stopped: what they were told to read goes away.
  void abandon() { abandoned_ = true; }

 private:
  std::function<void()> step_threads_;
  std::atomic<bool> abandoned_{false};
};

}  // namespace leasehold::server
