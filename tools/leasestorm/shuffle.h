#pragma once

#include <bit>
#include <cstdint>

namespace leasehold::storm {

inline constexpr uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;

// Each bit of the result depends on all of the number's.
inline uint64_t hash_of(uint64_t number) {
  for (int round = 0; round < 2; ++round) {
    number *= golden_ratio;
    number ^= number >> 32;
  }
  return number;
}

// A seeded permutation of 0 to count - 1 that is computed in either direction, as a table of
// millions would cost a cache miss a packet. It scrambles the bits of the next power of two, and
// does so again until the result is in range.
class Shuffle {
 public:
  Shuffle(uint32_t count, uint64_t seed)
      : count_(count), bits_(std::bit_width(count - 1)), seed_(seed * golden_ratio) {}

  uint32_t item_at(uint32_t position) const { return walk(position, 0, 1); }
  uint32_t position_of(uint32_t item) const { return walk(item, rounds - 1, -1); }

 private:
  static constexpr int rounds = 4;

  uint32_t walk(uint32_t value, int first_round, int step) const {
    do {
      for (int i = 0; i < rounds; ++i) value = scramble(value, first_round + i * step);
    } while (value >= count_);
    return value;
  }

  // A Feistel round: one half of the bits changes by a hash of the other, so it undoes itself.
  uint32_t scramble(uint32_t value, int round) const {
    const uint32_t low = (1U << bits_ / 2) - 1;
    const uint32_t changed = round % 2 == 0 ? low : ((1U << bits_) - 1) ^ low;
    uint64_t hash = (seed_ + (uint64_t{value & ~changed} << 2) + round) * golden_ratio;
    hash = (hash ^ hash >> 32) * golden_ratio;
    return value ^ (hash >> 32 & changed);
  }

  uint32_t count_;
  unsigned bits_;
  uint64_t seed_;
};

}  // namespace leasehold::storm
