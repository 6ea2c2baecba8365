#pragma once

#include <algorithm>
#include <chrono>

namespace leasehold::server {

// On a clock that nobody sets, from any start.
using Instant = std::chrono::milliseconds;

// A token bucket.
class TokenBucket {
 public:
  TokenBucket(int64_t per_second, int64_t burst) : per_second_(per_second), most_(burst * whole) {}

  bool spend(Instant now) {
    balance_ = std::min(most_, balance_ + (now - counted_at_).count() * per_second_);
    counted_at_ = now;
    if (balance_ < whole) return false;
    balance_ -= whole;
    return true;
  }

 private:
  static constexpr int64_t whole = 1000;  // so that a millisecond earns a whole number

  int64_t per_second_;
  int64_t most_;
  int64_t balance_ = most_;
  Instant counted_at_{};
};

}  // namespace leasehold::server
