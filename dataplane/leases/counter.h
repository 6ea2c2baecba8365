#pragma once

#include <atomic>
#include <cstdint>

namespace leasehold {

// A number that one thread changes and any thread reads. A change costs no locked instruction.
class Counter {
 public:
  void operator+=(uint64_t amount) { set(get() + amount); }
  void operator++() { set(get() + 1); }
  void operator--() { set(get() - 1); }
  void set(uint64_t value) { value_.store(value, std::memory_order_relaxed); }
  uint64_t get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<uint64_t> value_{0};
};

}  // namespace leasehold
