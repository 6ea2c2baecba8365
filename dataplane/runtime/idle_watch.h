#pragma once

#include <atomic>
#include <chrono>

namespace leasehold {

// For an input that costs a system call to poll. After a quiet spell its worker leaves it alone,
// until the RxInterruptThread finds its descriptor readable.
class IdleWatch {
 public:
  explicit IdleWatch(int descriptor) : descriptor_(descriptor) {}

  // For the worker.
  bool is_idle() const { return is_idle_.load(std::memory_order_relaxed); }
  void note_poll(bool had_frames);

 private:
  friend class RxInterruptThread;
  using Time = std::chrono::steady_clock;

  int descriptor_;
  int epoll_ = -1;
  void* cookie_ = nullptr;        // by which the RxInterruptThread knows it
  Time::time_point idle_from_{};  // 0 while it has frames
  std::atomic<bool> is_idle_ = false;
};

}  // namespace leasehold
