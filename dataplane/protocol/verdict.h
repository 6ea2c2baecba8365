#pragma once

#include "dataplane/wire/drop.h"

namespace leasehold {

// What came of a request: a reply, a drop, or neither, as for a RELEASE.
struct Verdict {
  constexpr Verdict() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a rule reads `return Drop::unknown_client`.
  constexpr Verdict(Drop why) : reason(why) {}

  uint16_t frame_size = 0;   // of the reply; 0 for none
  uint8_t reply_type = 0;    // a Type4 or a Type6
  Drop reason = Drop::none;  // why there is no reply, or why the reply gives no address
};

}  // namespace leasehold
