#pragma once

#include <bit>

#include "lease-db/bytes.h"

// RFC 1071. The sum does not depend on byte order, so all of it is done in the machine's.

namespace leasehold {

// The sum of the bytes as words, not yet folded, with AVX2 if the processor has it. Such sums may
// be added to each other.
uint64_t sum_words(Bytes bytes);
uint64_t sum_words_portably(Bytes bytes);

constexpr uint16_t fold(uint64_t sum) {
  // Adding a number to itself with its halves swapped leaves their sum, carry included, on top.
  const auto half = static_cast<uint32_t>((sum + std::rotl(sum, 32)) >> 32);
  return static_cast<uint16_t>((half + std::rotl(half, 16)) >> 16);
}

}  // namespace leasehold
