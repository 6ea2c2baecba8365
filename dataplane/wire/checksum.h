#pragma once

#include "dataplane/wire/simd.h"

// RFC 1071. The sum does not depend on byte order, so all of it is done in the machine's.

namespace leasehold {

uint32_t sum_words_portably(Bytes bytes);

#if LEASEHOLD_AVX2
// One instruction weighs words and adds them in pairs, but as signed numbers. So the top bit of
// every word is flipped, which takes 0x8000 from it, and that is given back at the end.
class VectorSum {
 public:
  // In steps this long a fleet's frames all take as many, and a loop's end is predicted.
  static constexpr size_t step = 4 * vector_size;

  [[gnu::target("avx2")]] VectorSum() {
    asm("" : "+r"(table_));  // or GCC would compute each constant, in three instructions
    top_bits_ = load(table_->top_bits.data());
    ones_ = load(&table_->weights[step / 2]);
  }

  [[gnu::target("avx2")]] void add(const uint8_t* vector) { add(vector, ones_); }
  // Leaves out an even number of bytes, up to a step, from the first of `count` vectors.
  [[gnu::target("avx2")]] void add(const uint8_t* vectors, size_t count, size_t skipped) {
    const auto* weights = reinterpret_cast<const uint8_t*>(table_->weights.data()) + step - skipped;
    if (count > 1) asm("" : "+r"(weights));  // or GCC would compute an index for each vector
#pragma GCC unroll 4
    for (size_t at = 0; at != count * vector_size; at += vector_size)
      add(vectors + at, load(weights + at));
  }

  // `bytes` is how many were added.
  [[gnu::target("avx2")]] uint32_t total(size_t bytes) const {
    __m128i half = _mm_add_epi32(_mm256_castsi256_si128(sum_), _mm256_extracti128_si256(sum_, 1));
    half = _mm_hadd_epi32(half, half);
    return static_cast<uint32_t>(_mm_cvtsi128_si32(_mm_hadd_epi32(half, half)) + bytes * 0x4000);
  }

 private:
  struct alignas(64) Table {
    std::array<uint16_t, step> weights{};  // a step of zeros, and a step of ones
    std::array<uint16_t, vector_size / 2> top_bits{};
  };
  static const Table table;

  static const __m256i_u& load(const void* at) { return *static_cast<const __m256i_u*>(at); }
  [[gnu::target("avx2")]] void add(const uint8_t* vector, const __m256i_u& weights) {
    sum_ = _mm256_add_epi32(sum_, _mm256_madd_epi16(load(vector) ^ top_bits_, weights));
  }

  const Table* table_ = &table;
  __m256i top_bits_;
  __m256i ones_;
  __m256i sum_{};
};

// For VectorSum::step to 65,535 bytes.
[[gnu::target("avx2")]] inline uint32_t sum_words_with_avx2(Bytes bytes) {
  constexpr size_t step = VectorSum::step;
  const size_t even = bytes.size() & ~size_t{1};
  const uint8_t* const last_step = bytes.data() + even - step;
  VectorSum sum;
  sum.add(last_step, step / vector_size, -even % step);
  for (const uint8_t* at = bytes.data(); at < last_step; at += step) {
#pragma GCC unroll 4
    for (size_t i = 0; i != step; i += vector_size) sum.add(at + i);
  }
  return sum.total(even) + (bytes.back() & -(bytes.size() & 1));
}

[[gnu::target("avx2")]] inline uint32_t sum_padded_with_avx2(const uint8_t* bytes, size_t skipped,
                                                             size_t least, size_t size) {
  VectorSum sum;
  sum.add(bytes, 1, skipped);
  size_t at = vector_size;
#pragma GCC unroll 16
  for (; at < least; at += vector_size) sum.add(bytes + at);
  for (; at < size; at += vector_size) [[unlikely]]
    sum.add(bytes + at);
  return sum.total(at - skipped);
}
#endif

// The sum of up to 65,535 bytes as words, not yet folded. It is below 2^31.
inline uint32_t sum_words(Bytes bytes) {
#if LEASEHOLD_AVX2
  if (bytes.size() >= VectorSum::step && has_avx2) [[likely]]
    return sum_words_with_avx2(bytes);
#endif
  return sum_words_portably(bytes);
}

// The same for padded bytes, less an even number of their first vector's.
inline uint32_t sum_padded(Bytes bytes, size_t skipped, [[maybe_unused]] size_t least) {
#if LEASEHOLD_AVX2
  if (has_avx2) [[likely]]
    return sum_padded_with_avx2(bytes.data(), skipped, least, bytes.size());
#endif
  return sum_words_portably(bytes.subspan(skipped));
}

constexpr uint16_t fold(uint32_t sum) {
  // Adding a number to itself with its halves swapped leaves their sum, carry included, on top.
  return static_cast<uint16_t>((sum + std::rotl(sum, 16)) >> 16);
}
constexpr uint16_t fold(uint64_t sum) {
  return fold(static_cast<uint32_t>((sum + std::rotl(sum, 32)) >> 32));
}

// Whether a sum that is not 0 folds to 0xffff, as one that includes a good checksum does.
constexpr bool is_all_ones(uint32_t sum) { return sum % 0xffff == 0; }
constexpr bool is_all_ones(uint64_t sum) {
  return is_all_ones(static_cast<uint32_t>((sum + std::rotl(sum, 32)) >> 32));
}

}  // namespace leasehold
