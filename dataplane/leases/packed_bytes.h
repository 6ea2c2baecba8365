#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

// Eight bytes in a word, searched at once. A match is the top bit of its byte.

namespace leasehold {

constexpr uint64_t match_at(size_t place) { return uint64_t{0x80} << 8 * place; }
constexpr size_t first_match(uint64_t matches) { return std::countr_zero(matches) / 8U; }

// The first match is exact. Later ones may be false.
constexpr uint64_t bytes_equal_to(uint64_t bytes, uint8_t wanted) {
  constexpr uint64_t ones = 0x0101010101010101;
  const uint64_t differences = bytes ^ ones * wanted;
  return (differences - ones) & ~differences & ones << 7;
}

constexpr uint64_t with_byte(uint64_t bytes, size_t place, uint8_t value) {
  return (bytes & ~(uint64_t{0xff} << 8 * place)) | uint64_t{value} << 8 * place;
}

}  // namespace leasehold
