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
  std::span<rte_mbuf*> frames() { return {frames_.data(), size_}; }

  void add(rte_mbuf* frame) { frames_[size_++] = frame; }
  // Returns how many of them there was room for.
  size_t add(std::span<rte_mbuf* const> frames) {
    const size_t count = std::min(frames.size(), capacity - size_);
    std::copy_n(frames.begin(), count, frames_.begin() + size_);
    size_ += count;
    return count;
  }

  void remove_first(size_t count) {
    std::shift_left(frames_.begin(), frames_.begin() + size_, count);
    size_ -= count;
  }

 private:
  size_t size_ = 0;
  std::array<rte_mbuf*, capacity> frames_{};
};

}  // namespace leasehold
