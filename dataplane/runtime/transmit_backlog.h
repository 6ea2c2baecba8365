#pragma once

#include <algorithm>
#include <array>
#include <span>

struct rte_mbuf;

namespace leasehold {

// Frames that wait for room in a transmit ring, oldest first.
template <size_t capacity>
class TransmitBacklog {
 public:
  bool empty() const { return size_ == 0; }
  bool full() const { return size_ == capacity; }
  std::span<rte_mbuf*> frames() { return {frames_.data(), size_}; }

  void add(rte_mbuf* frame) { frames_[size_++] = frame; }

  void remove_first(size_t count) {
    std::shift_left(frames_.begin(), frames_.begin() + size_, count);
    size_ -= count;
  }

 private:
  size_t size_ = 0;
  std::array<rte_mbuf*, capacity> frames_{};
};

}  // namespace leasehold
