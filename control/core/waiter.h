#pragma once

#include <atomic>
#include <functional>

#include "lease-db/error.h"

namespace leasehold {

class Stopping : public Error {
 public:
  Stopping() : Error("the server is stopping; try again once it is back") {}

 protected:
  explicit Stopping(const std::string& cause) : Error(cause) {}
};

// How a control thread waits for the workers and the disk. With no threads at all, as in tests and
// the simulator, waiting means running them: that is the pump.
class Waiter {
 public:
  explicit Waiter(std::function<void()> pump) : pump_(std::move(pump)) {}

  // Sleeps with `nap` between looks. Throws Stopping if the server stops first.
  void until(const std::function<bool()>& done, const std::function<void()>& nap) const;

  // Call this only once the workers have stopped: what they were told to read goes away.
  void abandon() { abandoned_ = true; }

 private:
  std::function<void()> pump_;
  std::atomic<bool> abandoned_{false};
};

}  // namespace leasehold
