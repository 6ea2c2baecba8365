#pragma once

#include <chrono>

#include "dataplane/engine/packet_handler.h"

namespace leasehold::bench {

struct Reading {
  uint64_t requests = 0;
  std::chrono::nanoseconds time{};

  Reading& operator+=(const Reading& other) {
    requests += other.requests;
    time += other.time;
    return *this;
  }
  double rate() const {
    return static_cast<double>(requests) / std::chrono::duration<double>(time).count();
  }
};

// The other end of a ring port.
class Peer {
 public:
  using Room = std::span<uint8_t, max_frame_size>;

  virtual ~Peer() = default;
  // In `room` or in the peer's own memory. Empty if there is none for now.
  virtual Bytes next_request(Room room) = 0;
  // Whether it will have more requests later, even if it gets no more replies.
  virtual bool is_pacing() const { return false; }
  virtual void take_reply(Bytes frame) = 0;
  // What the requests cost that it has made since the last call, if they were timed.
  virtual void note(const Reading& /*batch*/) {}
};

}  // namespace leasehold::bench
