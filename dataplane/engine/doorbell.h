#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace leasehold {

// Wakes one sleeping thread. Ringing takes no lock, and no system call unless that thread sleeps.
class Doorbell {
 public:
  void ring() {
    if (state_.exchange(rung) == asleep) wake();
  }

  // Returns at once if it rang since the last wait.
  void wait(std::chrono::microseconds at_most);

 private:
  static constexpr uint32_t quiet = 0;
  static constexpr uint32_t rung = 1;
  static constexpr uint32_t asleep = 2;

  void wake();

  std::atomic<uint32_t> state_{quiet};
};

// The control threads that workers wake.
struct ControlBells {
  Doorbell committer;
  Doorbell steward;
  Doorbell order_giver;
  Doorbell watch;
  Doorbell leasequery;
};

}  // namespace leasehold
