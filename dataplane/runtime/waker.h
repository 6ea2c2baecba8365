#pragma once

#include <deque>
#include <thread>

#include "dataplane/engine/doorbell.h"
#include "dataplane/leases/counter.h"
#include "dataplane/runtime/idle_watch.h"
#include "lease-db/descriptor.h"

namespace leasehold {

// A thread that turns receive interrupts, and frames on idle inputs, into rings of the workers'
// doorbells, so that a worker has one thing to sleep on. That sleep keeps its timeout: some drivers
// accept interrupts, and never raise one.
class Waker {
 public:
  // These throw Error.
  Waker();
  void watch(int interrupt, Doorbell& doorbell, Counter& count);
  // Before its worker runs.
  void watch(IdleWatch& input, Doorbell& doorbell);

  ~Waker();

 private:
  struct Sleeper {
    Doorbell& doorbell;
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
