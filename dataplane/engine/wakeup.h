#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace leasehold {

// Wakes one sleeping thread. A signal takes no lock, and no system call unless that thread sleeps.
class Wakeup {
 public:
  void signal() {
    if (state_.exchange(signalled) == asleep) wake();
  }

  // Returns at once if it was signalled since the last wait.
  void wait(std::chrono::microseconds at_most);

 private:
  static constexpr uint32_t quiet = 0;
  static constexpr uint32_t signalled = 1;
  static constexpr uint32_t asleep = 2;

  void wake();

  std::atomic<uint32_t> state_{quiet};
};

// Of the control threads.
struct ControlWakeups {
  Wakeup committer;
  Wakeup replicator;
  Wakeup compaction;
  Wakeup expiry;
  Wakeup commander;
  Wakeup neighbours;
  Wakeup leasequery;
  Wakeup decisions;
};

}  // namespace leasehold
