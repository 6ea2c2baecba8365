#pragma once

#include <algorithm>
#include <chrono>

namespace leasehold {

// Decides how long a worker sleeps after a turn without work. The ports have no interrupts, so a
// sleep is also the longest that a frame waits.
class IdleBackoff {
 public:
  using Duration = std::chrono::microseconds;

  // After a quiet second the workers share one wake-up a millisecond, up to a limit.
  explicit IdleBackoff(unsigned workers) : deep_sleep_(light_sleep * std::min(workers, 16U)) {}

  void note_work() {
    empty_turns_ = 0;
    slept_ = {};
  }

  // Zero means another turn at once.
  Duration next_sleep() {
    if (empty_turns_ < spinning_turns) {
      ++empty_turns_;
      return {};
    }
    if (slept_ >= quiet_spell) return deep_sleep_;
    const Duration sleep = std::clamp(slept_ / 2, shortest_sleep, light_sleep);
    slept_ += sleep;
    return sleep;
  }

 private:
  static constexpr unsigned spinning_turns = 4;
  static constexpr Duration shortest_sleep{20};
  static constexpr Duration light_sleep{1000};
  static constexpr Duration quiet_spell = std::chrono::seconds(1);

  Duration deep_sleep_;
  Duration slept_{};
  unsigned empty_turns_ = 0;
};

}  // namespace leasehold
