#include "tools/leasestorm/checksum.h"

namespace leasehold::storm {
namespace {

// Each lane gathers 16-bit words, so 64 KiB cannot overflow the total.
[[gnu::always_inline]] inline uint64_t sum_in_lanes(Bytes bytes) {
  using Lanes [[gnu::vector_size(32)]] = uint32_t;
  Lanes totals{};
  for (; bytes.size() >= sizeof(Lanes); bytes = bytes.subspan(sizeof(Lanes))) {
    Lanes words;
    std::memcpy(&words, bytes.data(), sizeof words);
    totals += (words & 0xffff) + (words >> 16);
  }
  uint32_t total = 0;
  for (size_t lane = 0; lane < sizeof(Lanes) / sizeof total; ++lane) total += totals[lane];
  return total + short_sum(bytes);
}

#ifdef __x86_64__
[[gnu::target("avx2")]] uint64_t sum_with_avx2(Bytes bytes) { return sum_in_lanes(bytes); }
#endif

}  // namespace

uint64_t sum(Bytes bytes) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return sum_with_avx2(bytes);
#endif
  return sum_in_lanes(bytes);
}

}  // namespace leasehold::storm
