#pragma once

#include <memory>

#include "dataplane/engine/service.h"
#include "dataplane/leases/outbox.h"

namespace leasehold {

// Frames that wait, in order, packed in a ring of bytes. One thread uses it.
class FrameQueue {
 public:
  struct Label {
    Ticket ticket = 0;  // what must be durable before a reply may leave
    Seconds since = 0;
    uint16_t size = 0;
    uint16_t port = 0;
    uint8_t counter = 0;  // a reply's index in Statistics::sent, or a request's in drops
  };

  explicit FrameQueue(size_t capacity)
      : capacity_(capacity), ring_(std::make_unique_for_overwrite<uint8_t[]>(capacity + largest)) {}

  bool empty() const { return count_ == 0; }
  size_t count() const { return count_; }
  // Leaves a gap, so that the next frame can be written before it is known whether it stays.
  bool has_room() const { return used_ + 3 * largest <= capacity_; }
  bool has_used_eighths(size_t eighths) const { return used_ * 8 >= capacity_ * eighths; }

  // Where to write the next frame. push() keeps it; otherwise the space is used again.
  uint8_t* next() { return &ring_[back_ + sizeof(Label)]; }
  void push(const Label& label) {
    store(&ring_[back_], label);
    used_ += advance(back_, label.size);
    ++count_;
  }

  Label front() const { return load<Label>(&ring_[front_]); }
  Frame front_frame() const {
    return {{&ring_[front_ + sizeof(Label)], front().size}, front().port};
  }
  void pop() {
    used_ -= advance(front_, front().size);
    // Starting over keeps a short queue in the cache.
    if (--count_ == 0) front_ = back_ = 0;
  }

 private:
  static constexpr size_t largest = sizeof(Label) + max_frame_size + 8;

  // A frame that begins before the end of the ring runs on into the spare bytes behind it.
  size_t advance(size_t& position, size_t frame_size) const {
    const size_t step = (sizeof(Label) + frame_size + 7) & ~size_t{7};
    position = position + step < capacity_ ? position + step : 0;
    return step;
  }

  size_t capacity_;
  std::unique_ptr<uint8_t[]> ring_;
  size_t front_ = 0;
  size_t back_ = 0;
  size_t used_ = 0;
  size_t count_ = 0;
};

}  // namespace leasehold
