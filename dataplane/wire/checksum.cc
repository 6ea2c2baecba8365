#include "dataplane/wire/checksum.h"

#include <array>

#include "dataplane/wire/simd.h"

namespace leasehold {

uint64_t sum_words_portably(Bytes bytes) {
  const uint8_t* at = bytes.data();
  size_t left = bytes.size();
  uint64_t sum = 0;
  for (; left >= 4; at += 4, left -= 4) sum += load<uint32_t>(at);
  if (left >= 2) sum += load<uint16_t>(at);
  if (left % 2 != 0) sum += at[left - 1];
  return sum;
}

#if defined(__x86_64__)
namespace {

// Zeros, then ones: a window into it keeps the last bytes of a vector.
constexpr auto tail_mask = [] {
  std::array<uint8_t, 64> mask{};
  for (size_t i = 32; i < mask.size(); ++i) mask[i] = 0xff;
  return mask;
}();

[[gnu::target("avx2")]] __m256i load_vector(const uint8_t* from) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
}

// One instruction adds each pair of 16-bit words, but as signed numbers. So the top bit of every
// word is flipped, which takes 0x8000 from it, and that is given back at the end.
[[gnu::target("avx2")]] __m256i add_pairs(__m256i sum, __m256i words) {
  const __m256i biased = _mm256_xor_si256(words, _mm256_set1_epi16(INT16_MIN));
  return _mm256_add_epi32(sum, _mm256_madd_epi16(biased, _mm256_set1_epi16(1)));
}

[[gnu::target("avx2")]] uint64_t sum_words_avx2(Bytes bytes) {
  const uint8_t* const data = bytes.data();
  const size_t even = bytes.size() & ~size_t{1};
  const size_t whole = even & ~size_t{31};
  const __m256i tail =
      _mm256_and_si256(load_vector(data + even - 32), load_vector(&tail_mask[even - whole]));
  __m256i sum = add_pairs(_mm256_setzero_si256(), tail);
#pragma GCC unroll 2
  for (size_t at = 0; at != whole; at += 32) sum = add_pairs(sum, load_vector(data + at));
  __m128i half = _mm_add_epi32(_mm256_castsi256_si128(sum), _mm256_extracti128_si256(sum, 1));
  half = _mm_add_epi32(half, _mm_shuffle_epi32(half, 0x4e));
  half = _mm_add_epi32(half, _mm_shuffle_epi32(half, 0xb1));
  const auto words = static_cast<int64_t>(whole / 2 + 16);
  return static_cast<uint64_t>(_mm_cvtsi128_si32(half) + words * 0x8000) +
         (even != bytes.size() ? data[even] : 0);
}

}  // namespace
#endif

uint64_t sum_words(Bytes bytes) {
#if defined(__x86_64__)
  if (bytes.size() >= 32 && bytes.size() <= UINT16_MAX && has_avx2()) return sum_words_avx2(bytes);
#endif
  return sum_words_portably(bytes);
}

}  // namespace leasehold
