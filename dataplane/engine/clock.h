#pragma once

#include "base/seconds.h"

namespace leasehold {

// The lease clock. Any thread may read it.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Seconds now() const = 0;
  virtual int64_t wall_ms() const = 0;

  // What to take from a time on the lease clock to get Unix time.
  virtual int64_t skew() const = 0;
};

}  // namespace leasehold
