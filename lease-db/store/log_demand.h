#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace leasehold::db {

// How large a log the load asks for: one that holds half a second of it.
//
// That rides out a slow checkpoint. A larger one would let commits run ahead of a slow disk, and
// then stop them for as long as LMDB takes to catch up.
class LogDemand {
 public:
  // For any thread.
  void note(uint64_t record_bytes) { bytes_ += record_bytes; }

  // For one thread at a time. It rises at once, and falls only after a while.
  uint64_t wanted_bytes(int64_t wall_ms) {
    const int64_t elapsed_ms = wall_ms - since_ms_;
    const uint64_t bytes = bytes_;
    const uint64_t lately = bytes * held_ms / std::max<int64_t>(elapsed_ms, 1);
    if (elapsed_ms >= 0 && elapsed_ms < window_ms) return std::max(settled_, lately);
    bytes_ -= bytes;
    since_ms_ = wall_ms;
    return settled_ = lately;
  }

 private:
  static constexpr uint64_t held_ms = 500;
  static constexpr int64_t window_ms = 250;

  std::atomic<uint64_t> bytes_{0};
  int64_t since_ms_ = 0;
  uint64_t settled_ = 0;
};

}  // namespace leasehold::db
