#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace leasehold::server {

// A set of hashes that may err by saying yes. A hash has one bit in each word of one block, so it
// costs one cache miss. About one answer in 750 is wrong at 16 bits for each, and one in 80 at 10.
template <size_t bytes>
class BloomFilter {
 public:
  void add(uint64_t hash) {
    if (may_contain(hash)) return;
    ++size_;
    for (size_t word = 0; word < words; ++word) blocks_[block_of(hash)][word] |= bit_of(hash, word);
  }

  bool may_contain(uint64_t hash) const {
    uint32_t missing = 0;
    for (size_t word = 0; word < words; ++word)
      missing |= bit_of(hash, word) & ~blocks_[block_of(hash)][word];
    return missing == 0;
  }

  bool may_contain_any(std::span<const uint64_t> hashes) const {
    return std::ranges::any_of(hashes, [&](uint64_t hash) { return may_contain(hash); });
  }

  // A hash counts once, however often it was added.
  size_t size() const { return size_; }

 private:
  static constexpr size_t words = 8;
  static constexpr size_t word_bits = 5;  // choose one of 32
  using Block = std::array<uint32_t, words>;
  static constexpr size_t block_count = bytes / sizeof(Block);

  static size_t block_of(uint64_t hash) { return (hash >> words * word_bits) % block_count; }
  static uint32_t bit_of(uint64_t hash, size_t word) {
    return uint32_t{1} << (hash >> word * word_bits) % 32;
  }

  std::array<Block, block_count> blocks_{};
  size_t size_ = 0;
};

}  // namespace leasehold::server
