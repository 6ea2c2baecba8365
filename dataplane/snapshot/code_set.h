#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace leasehold {

// A set of option codes. DHCPv6 codes above 255 share a bit with a lower one.
class CodeSet {
 public:
  void insert(unsigned code) { words_[code / 64 % 4] |= bit(code); }
  void erase(unsigned code) { words_[code / 64 % 4] &= ~bit(code); }
  bool contains(unsigned code) const { return (words_[code / 64 % 4] & bit(code)) != 0; }
  void operator|=(const CodeSet& other) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
  }

 private:
  static uint64_t bit(unsigned code) { return uint64_t{1} << code % 64; }

  std::array<uint64_t, 4> words_{};
};

}  // namespace leasehold
