#pragma once

#include <deque>
#include <thread>

#include "dataplane/engine/doorbell.h"
#include "dataplane/leases/counter.h"
#include "lease-db/descriptor.h"

namespace leasehold {

// A thread that turns receive interrupts into rings of the workers' doorbells, so that a worker has
// one thing to sleep on. That sleep keeps its timeout: some drivers accept interrupts, and never
// raise one.
class Waker {
 public:
  // Both throw Error.
  Waker();
  void watch(int interrupt, Doorbell& doorbell, Counter& count);

  ~Waker();

 private:
  struct Sleeper {
    Doorbell& doorbell;
    Counter& count;
  };

  void add(int descriptor, Sleeper* sleeper);
  void run() const;

  Descriptor events_;
  Descriptor stop_;
  std::deque<Sleeper> sleepers_;
  std::jthread thread_;
};

}  // namespace leasehold
