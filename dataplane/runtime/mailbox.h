#pragma once

#include <array>
#include <boost/lockfree/spsc_queue.hpp>
#include <utility>

#include "dataplane/engine/packet_handler.h"

namespace leasehold {

// Why a frame crosses to another worker.
enum class HandoffReason : uint8_t { receive, send };

// Carries frames from one worker to another. They cross packed in batches, so the two cores share
// a queue index once a burst, and no buffer ever leaves the core of its pool.
class Mailbox {
  struct Label {
    uint16_t size;
    uint16_t port;
    HandoffReason reason;
  };
  using BatchSize = uint32_t;

 public:
  static constexpr size_t largest_frame = 2048;
  using Batch =
      std::array<uint8_t, sizeof(BatchSize) + max_burst * (sizeof(Label) + largest_frame)>;

  explicit Mailbox(size_t capacity_bytes) : queue_(capacity_bytes) {}

  // For the sender. False if there is no room.
  bool post(Frame frame, HandoffReason reason) {
    if (gathered_frames_ == max_burst) push();
    const size_t end = gathered_bytes_ + sizeof(Label) + frame.bytes.size();
    if (end > known_room_) known_room_ = queue_.write_available();
    if (end > known_room_ || frame.bytes.size() > largest_frame) return false;

    uint8_t* at = &gathered_[gathered_bytes_];
    store(at, Label{static_cast<uint16_t>(frame.bytes.size()), frame.port, reason});
    std::memcpy(at + sizeof(Label), frame.bytes.data(), frame.bytes.size());
    gathered_bytes_ = end;
    ++gathered_frames_;
    posted_ = true;
    return true;
  }

  // For the sender: lets the receiver see what was posted. False if that was nothing.
  bool flush() {
    if (gathered_frames_ != 0) push();
    return std::exchange(posted_, false);
  }

  // For the receiver: moves at most max_burst frames into `batch`, and visits each with its
  // HandoffReason.
  template <class Visit>
  bool take(Batch& batch, Visit visit) {
    if (queue_.pop(batch.data(), sizeof(BatchSize)) == 0) return false;
    const size_t size = queue_.pop(batch.data(), load<BatchSize>(batch.data()));
    for (size_t at = 0; at < size;) {
      const auto label = load<Label>(&batch[at]);
      visit(Frame{{batch.data() + at + sizeof label, label.size}, label.port}, label.reason);
      at += sizeof label + label.size;
    }
    return true;
  }

 private:
  void push() {
    store(gathered_.data(), static_cast<BatchSize>(gathered_bytes_ - sizeof(BatchSize)));
    known_room_ -= queue_.push(gathered_.data(), gathered_bytes_);
    gathered_bytes_ = sizeof(BatchSize);
    gathered_frames_ = 0;
  }

  boost::lockfree::spsc_queue<uint8_t> queue_;

  alignas(64) size_t known_room_ = 0;
  bool posted_ = false;
  size_t gathered_frames_ = 0;
  size_t gathered_bytes_ = sizeof(BatchSize);
  Batch gathered_;
};

}  // namespace leasehold
