#pragma once

#include <functional>

#include "base/bytes.h"

namespace leasehold {

// The clients' end of an in-process port, for tests and benchmarks. One thread at a time may
// inject into a queue, and one may collect.
class RingWire {
 public:
  static constexpr size_t capacity = 4096;  // frames, for each queue and direction

  virtual ~RingWire() = default;
  // Copies frames to a receive queue, and returns how many of the first had room.
  virtual size_t inject(std::span<const Bytes> frames, unsigned queue = 0) = 0;
  // Shows the frames sent so far on all queues to `visit`, and returns their number.
  virtual size_t collect(const std::function<void(Bytes)>& visit) = 0;
};

}  // namespace leasehold
