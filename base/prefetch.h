#pragma once

#include <cstddef>

namespace leasehold {

// GCC takes a function that only prefetches for one without effect, and deletes calls to it. The
// empty assembly is an effect.
inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

inline void prefetch_lines(const void* object, size_t size) {
#pragma GCC unroll 16
  for (size_t at = 0; at < size; at += 64) prefetch_line(static_cast<const char*>(object) + at);
}

}  // namespace leasehold
