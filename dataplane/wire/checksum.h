#pragma once

#include "dataplane/wire/simd.h"

// RFC 1071. The sum does not depend on byte order, so all of it is done in the machine's.

namespace leasehold {

uint64_t sum_words_portably(Bytes bytes);

#if LEASEHOLD_AVX2
// One instruction adds each pair of words, but as signed numbers. So the top bit of every word is
// flipped, which takes 0x8000 from it, and that is given back at the end.
[[gnu::target("avx2")]] inline __m256i sum_pairs(__m256i words) {
  return _mm256_madd_epi16(_mm256_xor_si256(words, _mm256_set1_epi16(INT16_MIN)),
                           _mm256_set1_epi16(1));
}

// For vector_step to 65,535 bytes.
[[gnu::target("avx2")]] inline uint64_t sum_words_with_avx2(Bytes bytes) {
  const auto words_at = [](const uint8_t* at) -> const __m256i_u& {
    return *reinterpret_cast<const __m256i_u*>(at);
  };
  const size_t even = bytes.size() & ~size_t{1};
  const size_t whole = (even - 1) / vector_step * vector_step;
  const uint8_t* const last_step = bytes.data() + even - vector_step;
  const uint8_t* const unsummed = mask_of_last<vector_step>(even - whole);
  __m256i sum = _mm256_setzero_si256();
#pragma GCC unroll 4
  for (size_t i = 0; i != vector_step; i += vector_size)
    sum = _mm256_add_epi32(sum, sum_pairs(words_at(last_step + i) & words_at(unsummed + i)));
  for (const uint8_t* at = bytes.data(); at < last_step; at += vector_step) {
#pragma GCC unroll 4
    for (size_t i = 0; i != vector_step; i += vector_size)
      sum = _mm256_add_epi32(sum, sum_pairs(words_at(at + i)));
  }
  __m128i half = _mm_add_epi32(_mm256_castsi256_si128(sum), _mm256_extracti128_si256(sum, 1));
  half = _mm_add_epi32(half, _mm_shuffle_epi32(half, 0x4e));
  half = _mm_add_epi32(half, _mm_shuffle_epi32(half, 0xb1));
  const auto words =
      static_cast<uint32_t>(_mm_cvtsi128_si32(half) + (whole + vector_step) * 0x4000);
  return words + (bytes.back() & -(bytes.size() & 1));
}
#endif

// The sum of up to 65,535 bytes as words, not yet folded. Such sums may be added to each other.
inline uint64_t sum_words(Bytes bytes) {
#if LEASEHOLD_AVX2
  if (bytes.size() >= vector_step && has_avx2) [[likely]]
    return sum_words_with_avx2(bytes);
#endif
  return sum_words_portably(bytes);
}

constexpr uint16_t fold(uint64_t sum) {
  // Adding a number to itself with its halves swapped leaves their sum, carry included, on top.
  const auto half = static_cast<uint32_t>((sum + std::rotl(sum, 32)) >> 32);
  return static_cast<uint16_t>((half + std::rotl(half, 16)) >> 16);
}

// Whether a sum that is not 0 folds to 0xffff, as one that includes a good checksum does.
constexpr bool is_all_ones(uint64_t sum) { return sum % 0xffff == 0; }

}  // namespace leasehold
