#pragma once

// Vector code is chosen at run time, and always has a portable twin.

#if defined(__x86_64__)
#include <immintrin.h>

namespace leasehold {

inline bool has_avx2() { return __builtin_cpu_supports("avx2") != 0; }

}  // namespace leasehold
#endif
