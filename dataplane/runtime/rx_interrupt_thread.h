#pragma once

#include <deque>
#include <thread>

#include "base/descriptor.h"
#include "dataplane/engine/wakeup.h"
#include "dataplane/leases/counter.h"
#include "dataplane/runtime/idle_watch.h"

namespace leasehold {

// A thread that turns receive interrupts, and frames on idle inputs, into signals to the workers'
// wakeups, so that a worker has one thing to sleep on. That sleep keeps its timeout: some drivers
// accept interrupts, and never raise one.
class RxInterruptThread {
 public:
  // These throw Error.
  RxInterruptThread();
  void watch(int interrupt, Wakeup& wakeup, Counter& count);
  // Before its worker runs.
  void watch(IdleWatch& input, Wakeup& wakeup);

  ~RxInterruptThread();

 private:
  struct Sleeper {
    Wakeup& wakeup;
    Counter* interrupts = nullptr;
    IdleWatch* input = nullptr;
  };

  void add(int descriptor, uint32_t events, Sleeper* sleeper);
  void run() const;

  Descriptor events_;
  Descriptor stop_;
  std::deque<Sleeper> sleepers_;
  std::jthread thread_;
};

}  // namespace leasehold
