#pragma once

#include "tools/leasestorm/checksum.h"
#include "tools/leasestorm/frame.h"

namespace leasehold::storm {

// A copy of a sealed UDP frame over IPv4, whose blanks are filled in. Blanks hold zeros, so the
// checksums only need what is written added to them (RFC 1624).
class Stencil {
 public:
  // A blank's offset in the frame.
  using Blank = uint16_t;
  static constexpr Blank absent = 0;

  Stencil(Bytes original, FrameSpace frame)
      : frame_(frame.data()),
        ip_sum_(load<uint16_t>(&original[ip_checksum]) ^ 0xffffU),
        udp_sum_(load<uint16_t>(&original[udp_checksum]) ^ 0xffffU) {
    std::memcpy(frame_, original.data(), original.size());
  }

  void u32(Blank blank, uint32_t value) { fill(blank, __builtin_bswap32(value)); }

  void mac(Blank blank, Mac value) {
    if (blank == absent) return;
    fill(blank, load<uint32_t>(value.octets.data()));
    fill(blank + 4, load<uint16_t>(&value.octets[4]));
  }

  // Last of all. The ports are the original's.
  void seal(const Endpoint& from, const Endpoint& to) {
    Writer(frame_).mac(to.mac).mac(from.mac);
    const uint64_t payload_sum = udp_sum_;
    u32(ip_source, from.address.as_v4());
    u32(ip_destination, to.address.as_v4());
    store(frame_ + ip_checksum, complement(ip_sum_ + (udp_sum_ - payload_sum)));
    store(frame_ + udp_checksum, for_udp(complement(udp_sum_)));
  }

 private:
  static constexpr Blank ip_checksum = 24, ip_source = 26, ip_destination = 30, udp_checksum = 40;

  // RFC 1071 §2 (B): at an odd offset, the bytes count with their places swapped.
  void fill(Blank blank, auto raw) {
    if (blank == absent) return;
    store(frame_ + blank, raw);
    udp_sum_ += uint64_t{raw} << blank % 2 * 8;
  }

  uint8_t* frame_;
  uint64_t ip_sum_;
  uint64_t udp_sum_;
};

}  // namespace leasehold::storm
