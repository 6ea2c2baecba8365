#pragma once

#include <memory>

#include "lease-db/change.h"

namespace leasehold {

// A position in one worker's changes, in bytes since its start.
using ChangeOffset = uint64_t;

// The changes that a worker has made and not yet passed to the commit thread.
class ChangeQueue {
 public:
  // What one request or one slice of a sweep may write, at the very most.
  static constexpr size_t headroom = 32 * max_change_size + 2048 * sizeof(ChangeHead);
  static constexpr size_t capacity = 2 * headroom;

  // A worker asks this before it changes anything, so that it never has to undo.
  bool has_room() const { return size_ <= capacity - headroom; }

  // Where the next change goes.
  uint8_t* end() { return buffer_.get() + size_; }
  void commit(ChangeWriter& writer) { size_ += writer.finish().bytes().size(); }

  // Everything written so far is durable once this offset is.
  ChangeOffset offset() const { return passed_ + size_; }

  Bytes pending() const { return {buffer_.get(), size_}; }
  void clear() {
    passed_ += size_;
    size_ = 0;
  }

 private:
  std::unique_ptr<uint8_t[]> buffer_ = std::make_unique_for_overwrite<uint8_t[]>(capacity);
  size_t size_ = 0;
  ChangeOffset passed_ = 0;
};

}  // namespace leasehold
