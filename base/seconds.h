#pragma once

#include <cstdint>

namespace leasehold {

// A duration, or a time on the lease clock: Unix time that does not follow steps of the wall clock.
using Seconds = uint32_t;

// RFC 2131 §3.3, RFC 8415 §7.7.
inline constexpr Seconds infinite = 0xffffffff;

constexpr Seconds after(Seconds now, Seconds duration) {
  return duration >= infinite - now ? infinite : now + duration;
}

constexpr Seconds remaining(Seconds now, Seconds ends) {
  if (ends == infinite) return infinite;
  return ends > now ? ends - now : 0;
}

// The clock is cut to whole seconds, so a client may still count on the second in which it ends.
constexpr bool has_passed(Seconds now, Seconds ends) { return now > ends; }

}  // namespace leasehold
