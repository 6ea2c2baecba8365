#pragma once

#include <array>

#include "lease-db/bytes.h"

namespace leasehold {

// An Ethernet address. All zeros stands for "none".
struct Mac {
  std::array<uint8_t, 6> octets{};

  static Mac from(const uint8_t* wire) { return load<Mac>(wire); }
  // With colons, dashes, dots or no separator, in either case.
  static std::optional<Mac> parse(std::string_view text);

  uint64_t bits() const {
    return load<uint32_t>(octets.data()) | uint64_t{load<uint16_t>(&octets[4])} << 32;
  }
  bool is_multicast() const { return (octets[0] & 1) != 0; }
  explicit operator bool() const { return bits() != 0; }
  bool operator==(const Mac& other) const { return bits() == other.bits(); }
};

inline constexpr Mac broadcast_mac{{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};

std::string to_string(Mac mac);

}  // namespace leasehold
