#pragma once

#include <memory>

#include "dataplane/engine/packet_handler.h"
#include "dataplane/leases/change_queue.h"

namespace leasehold {

// Frames that wait, in order. Each lies in a ring of bytes, or in a buffer that its port has lent;
// either way its size counts against the capacity. One thread uses it.
class FrameQueue {
 public:
  struct Entry {
    const uint8_t* bytes;
    PortBuffer* buffer;   // null if it is in the ring
    ChangeOffset offset;  // what must be durable before a reply may leave
    Seconds since;
    uint16_t size;
    uint8_t port;
    uint8_t counter;  // a reply's index in Statistics::sent, or a request's in drops

    Frame frame() const { return {{bytes, size}, port}; }
  };

  explicit FrameQueue(size_t capacity)
      : capacity_(capacity),
        ring_(std::make_unique_for_overwrite<uint8_t[]>(capacity + max_frame_size)),
        entries_(std::make_unique_for_overwrite<Entry[]>(capacity / least_cost)),
        end_(entries_.get() + capacity / least_cost) {}

  bool empty() const { return count_ == 0; }
  size_t count() const { return count_; }
  size_t capacity() const { return capacity_; }
  // Leaves a gap, so that the frame that was popped last outlives the next push.
  bool has_room(size_t frames = 1) const {
    return used_ + (frames + 2) * cost_of(max_frame_size) <= capacity_;
  }
  bool has_used_eighths(size_t eighths) const { return used_ * 8 >= capacity_ * eighths; }

  // Room in the ring for the frame that is pushed next.
  uint8_t* take_room(size_t size) {
    uint8_t* const room = &ring_[next_];
    // A frame that begins before the end of the ring runs on into the spare bytes behind it.
    next_ = next_ + size < capacity_ ? next_ + size : 0;
    return room;
  }
  void push(const Entry& entry) {
    *back_ = entry;
    if (++back_ == end_) back_ = entries_.get();
    used_ += cost_of(entry.size);
    ++count_;
  }
  // With its bytes copied to the ring.
  void push_copy(Entry entry) {
    entry.bytes =
        static_cast<uint8_t*>(std::memcpy(take_room(entry.size), entry.bytes, entry.size));
    entry.buffer = nullptr;
    push(entry);
  }

  const Entry& front() const { return *front_; }
  // Pops up to `most` frames, for as long as take(const Entry&) is true. Returns their number.
  template <class Taker>
  size_t pop_while(size_t most, Taker take) {
    const size_t stop = std::min(most, count_);
    Entry* front = front_;
    size_t popped = 0;
    size_t freed = 0;
    for (; popped != stop && take(*front); ++popped) {
      freed += cost_of(front->size);
      if (++front == end_) front = entries_.get();
    }
    front_ = front;
    used_ -= freed;
    count_ -= popped;
    return popped;
  }
  void pop() {
    pop_while(1, [](const Entry&) { return true; });
  }
  // Starting over keeps a short queue in the cache. The frames that were popped are then lost.
  void rewind_if_empty() {
    if (count_ != 0) return;
    front_ = back_ = entries_.get();
    next_ = 0;
  }

 private:
  static constexpr size_t least_cost = 14 + 40 + 8 + 4 + sizeof(Entry);
  static constexpr size_t cost_of(size_t frame_size) { return frame_size + sizeof(Entry); }

  size_t capacity_;
  std::unique_ptr<uint8_t[]> ring_;
  std::unique_ptr<Entry[]> entries_;
  Entry* end_;
  Entry* front_ = entries_.get();
  Entry* back_ = entries_.get();
  size_t next_ = 0;
  size_t used_ = 0;
  size_t count_ = 0;
};

}  // namespace leasehold
