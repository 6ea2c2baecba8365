#include "dataplane/snapshot/code_set.h"

#include "dataplane/wire/simd.h"

namespace leasehold {

uint64_t CodeSet::members_among_portably(Bytes codes) const {
  uint64_t members = 0;
  for (size_t i = 0; i < codes.size(); ++i) members |= uint64_t{contains(codes[i])} << i;
  return members;
}

#if defined(__x86_64__)
namespace {

// The set's 32 bytes are two tables for a byte shuffle; a third holds the eight bits.
[[gnu::target("avx2")]] uint64_t members_among_16(const uint64_t* set, const uint8_t* from) {
  const auto* tables = reinterpret_cast<const __m128i*>(set);
  const __m128i codes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
  const __m128i index = _mm_and_si128(_mm_srli_epi16(codes, 3), _mm_set1_epi8(0x0f));
  const __m128i bytes =
      _mm_blendv_epi8(_mm_shuffle_epi8(_mm_loadu_si128(tables), index),
                      _mm_shuffle_epi8(_mm_loadu_si128(tables + 1), index), codes);
  const __m128i powers = _mm_set1_epi64x(static_cast<int64_t>(0x8040201008040201));
  const __m128i bits = _mm_shuffle_epi8(powers, _mm_and_si128(codes, _mm_set1_epi8(7)));
  return static_cast<uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_and_si128(bytes, bits), bits)));
}

[[gnu::target("avx2")]] uint64_t members_among_avx2(const uint64_t* set, Bytes codes) {
  const size_t last = codes.size() - 16;
  uint64_t members = members_among_16(set, &codes[last]) << last;
  for (size_t at = 0; at < last; at += 16) members |= members_among_16(set, &codes[at]) << at;
  return members;
}

}  // namespace
#endif

uint64_t CodeSet::members_among(Bytes codes) const {
#if defined(__x86_64__)
  if (codes.size() >= 16 && has_avx2()) return members_among_avx2(words_.data(), codes);
#endif
  return members_among_portably(codes);
}

}  // namespace leasehold
