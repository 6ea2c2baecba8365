#pragma once

#include <array>

#include "lease-db/bytes.h"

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

  // A bit for each of up to 64 codes, set if it is in here. Firmware asks for 35 and gets a few.
  uint64_t members_among(Bytes codes) const;
  uint64_t members_among_portably(Bytes codes) const;

 private:
  static uint64_t bit(unsigned code) { return uint64_t{1} << code % 64; }

  std::array<uint64_t, 4> words_{};
};

}  // namespace leasehold
