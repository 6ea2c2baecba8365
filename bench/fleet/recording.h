#pragma once

#include "bench/fleet/peer.h"
#include "tools/leasestorm/huge_pages.h"

namespace leasehold::bench {

// Requests, end to end in memory.
class Recording {
 public:
  // With room for so many, of which later ones are not kept.
  explicit Recording(size_t capacity) : capacity_(capacity) {
    bytes_.reserve(capacity * usual_size);
  }

  void add(Bytes frame) {
    if (size() == capacity_) return;
    bytes_.insert(bytes_.end(), frame.begin(), frame.end());
    starts_.push_back(bytes_.size());
  }

  size_t size() const { return starts_.size() - 1; }
  size_t mean_frame_size() const { return bytes_.size() / size(); }
  Bytes operator[](size_t at) const {
    return {&bytes_[starts_[at]], starts_[at + 1] - starts_[at]};
  }

 private:
  static constexpr size_t usual_size = 448;

  size_t capacity_;
  std::vector<uint8_t, storm::HugePages<uint8_t>> bytes_;
  std::vector<size_t> starts_{0};
};

// Goes round a recording for so many requests.
class Replay : public Peer {
 public:
  Replay(const Recording& recording, uint64_t count) : recording_(recording), count_(count) {}

  Bytes next_request(Room /*room*/) override {
    return asked_ == count_ ? Bytes() : recording_[asked_++ % recording_.size()];
  }
  void take_reply(Bytes /*frame*/) override { ++answered_; }

  uint64_t asked() const { return asked_; }
  uint64_t unanswered() const { return asked_ - answered_; }

 private:
  const Recording& recording_;
  uint64_t count_;
  uint64_t asked_ = 0;
  uint64_t answered_ = 0;
};

}  // namespace leasehold::bench
