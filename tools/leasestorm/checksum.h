#pragma once

#include <array>
#include <bit>

#include "base/bytes.h"

// The Internet checksum. RFC 1071 §2: the sum may be taken in wider words, and in either byte
// order.

namespace leasehold::storm {

// For a header.
inline uint64_t short_sum(Bytes bytes) {
  uint64_t total = 0;
  for (; bytes.size() >= 4; bytes = bytes.subspan(4)) total += load<uint32_t>(bytes.data());
  if (bytes.size() >= 2) total += load<uint16_t>(bytes.data());
  if (bytes.size() % 2 != 0) total += load<uint16_t>(std::array<uint8_t, 2>{bytes.back()}.data());
  return total;
}

// For a message of less than 64 KiB.
uint64_t sum(Bytes bytes);

// Ready to `store`; zero if the bytes summed held the right checksum.
inline uint16_t complement(uint64_t total) {
  const auto half = static_cast<uint32_t>((total + std::rotl(total, 32)) >> 32);
  return ~((half + std::rotl(half, 16)) >> 16);
}

// RFC 768: zero would say that there is none.
inline uint16_t for_udp(uint16_t checksum) { return checksum == 0 ? 0xffff : checksum; }

// Over a segment and its pseudo-header, whose two `addresses` are adjacent.
inline uint16_t transport_checksum(Bytes addresses, uint8_t protocol, Bytes segment) {
  return complement(short_sum(addresses) + __builtin_bswap32(protocol + segment.size()) +
                    sum(segment));
}

}  // namespace leasehold::storm
