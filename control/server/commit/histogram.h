#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>

namespace leasehold::server {

// Counts durations by size. One thread adds, and any reads.
class Histogram {
 public:
  static constexpr auto upper_bounds_us = std::to_array<int64_t>(
      {250, 500, 1000, 2500, 5000, 10'000, 25'000, 50'000, 100'000, 250'000, 1'000'000, 3'000'000});

  void add(std::chrono::nanoseconds duration) {
    const int64_t us = duration / std::chrono::microseconds(1);
    ++counts_[std::ranges::lower_bound(upper_bounds_us, us) - upper_bounds_us.begin()];
    sum_us_ += us;
  }

  // Of those above the bound before. One bucket more than there are bounds holds the rest.
  uint64_t count(size_t bucket) const { return counts_[bucket]; }
  int64_t sum_us() const { return sum_us_; }

 private:
  std::array<std::atomic<uint64_t>, upper_bounds_us.size() + 1> counts_{};
  std::atomic<int64_t> sum_us_{0};
};

}  // namespace leasehold::server
