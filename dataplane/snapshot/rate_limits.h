#pragma once

#include <cstdint>

namespace leasehold {

// [limits], in requests a second. 0 is no limit.
struct RateLimits {
  static constexpr uint16_t highest = 50'000;

  uint16_t client = 100;
  uint16_t switch_port = 0;
};

}  // namespace leasehold
