#pragma once

#include "dataplane/wire/simd.h"

// RFC 1071. The sum does not depend on byte order, so all of it is done in the machine's.

namespace leasehold {

uint32_t sum_words_one_by_one(Bytes bytes);

// Sums words in two additions a vector. It adds the 32 bits at every even offset, so each word
// counts once as a low half and once as a high one. That gives their sum times 2^16 + 1, which
// 1 - 2^16 undoes modulo 2^32.
class WordSum {
 public:
  // It begins with the word there, and goes on behind it.
  explicit WordSum(const uint8_t* first) : last_(first), first_(load<uint16_t>(first)) {}

  void add_vectors(size_t count) {
#pragma GCC unroll 16
    for (size_t i = 0; i != count; ++i, last_ += vector_size)
      twice_ += vector_at(last_).lanes + vector_at(last_ + 2).lanes;
  }
  // The last `size` bytes before `end`, an even number, out of `width` that can be read.
  template <size_t width>
  void add_last(const uint8_t* end, size_t size) {
    const uint8_t* const mask = mask_of_last<width>(size);
    Vector whole{}, high{};
#pragma GCC unroll 8
    for (size_t at = 0; at != width; at += vector_size) {
      const Vector words = vector_at(end - width + at).lanes & vector_at(mask + at).lanes;
      whole += words;
      high += words >> 16;
    }
    twice_ += whole + (whole << 16) + high;
  }
  const uint8_t* end() const { return last_ + 2; }

  uint32_t total() const {
    auto half = __builtin_shufflevector(twice_, twice_, 0, 1, 2, 3) +
                __builtin_shufflevector(twice_, twice_, 4, 5, 6, 7);
    half += __builtin_shufflevector(half, half, 2, 3, 2, 3);
    half += __builtin_shufflevector(half, half, 1, 1, 1, 1);
    return (half[0] + (first_ << 16) + load<uint16_t>(last_)) * (1 - (1U << 16));
  }

 private:
  const uint8_t* last_;  // so far. It has yet to count as a low half, and the first as a high one
  uint32_t first_;
  Vector twice_{};
};

// The sum of up to 65,535 bytes as words, not yet folded. It is below 2^31. Sizes from just over
// `usual` to five vectors more take no loop, whose end would be mispredicted.
template <size_t usual = 5 * vector_size>
uint32_t sum_words(Bytes bytes) {
  constexpr ptrdiff_t spread = 5 * vector_size;
  static_assert(usual >= spread && usual % vector_size == 0);
  if (bytes.size() < usual + 2) [[unlikely]]
    return sum_words_one_by_one(bytes);
  const uint8_t* const end = bytes.data() + (bytes.size() & ~size_t{1});
  WordSum sum(bytes.data());
  sum.add_vectors(usual / vector_size);
  while (end - sum.end() > spread) [[unlikely]]
    sum.add_vectors(1);
  sum.add_last<spread>(end, end - sum.end());
  return sum.total() + (bytes.back() & -(bytes.size() & 1));
}

// The same for padded bytes, from the last word of their first vector on.
inline uint32_t sum_padded(Bytes bytes, size_t least) {
  WordSum sum(bytes.data() + vector_size - 2);
  sum.add_vectors(least / vector_size - 1);
  while (sum.end() < bytes.data() + bytes.size()) [[unlikely]]
    sum.add_vectors(1);
  return sum.total();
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
