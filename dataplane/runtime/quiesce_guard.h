#pragma once

#include <atomic>
#include <thread>

namespace leasehold {

// Keeps workers out of a driver while it cannot take calls. A worker never waits here: it finds
// the gate closed, and does without.
class QuiesceGuard {
 public:
  // Returns what `call` does, or 0 if the gate is closed.
  size_t pass(const auto& call) {
    if ((state_.load() & opened) == 0) return 0;
    const size_t result = (state_.fetch_add(visitor) & opened) != 0 ? call() : 0;
    state_.fetch_sub(visitor);
    return result;
  }

  void open() { state_.fetch_or(opened); }

  // Returns once every worker is out.
  void close() {
    state_.fetch_and(~opened);
    while (state_.load() != 0) std::this_thread::yield();
  }

 private:
  static constexpr unsigned opened = 1;
  static constexpr unsigned visitor = 2;

  std::atomic<unsigned> state_{0};
};

}  // namespace leasehold
