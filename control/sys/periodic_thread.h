#pragma once

#include <functional>
#include <thread>

#include "base/error.h"
#include "dataplane/engine/wakeup.h"

namespace leasehold::sys {

// Ends whatever a thread waits for. It ends a PeriodicThread too, as no failure.
class Stopping : public Error {
 public:
  Stopping() : Error("the server is stopping; try again once it is back") {}

 protected:
  explicit Stopping(const std::string& cause) : Error(cause) {}
};

// A named thread that does one thing again and again, for as long as the object lives.
class PeriodicThread {
 public:
  // Returns how long to rest before the next step, unless the wakeup is signalled.
  using Step = std::function<std::chrono::microseconds()>;

  // An exception out of a step is logged and ends the process: memory is never rolled back.
  PeriodicThread(const char* name, Step step, Wakeup* wakeup = nullptr);
  ~PeriodicThread();

  void signal() { wakeup_.signal(); }

 private:
  Wakeup own_wakeup_;
  Wakeup& wakeup_;
  std::jthread thread_;
};

}  // namespace leasehold::sys
