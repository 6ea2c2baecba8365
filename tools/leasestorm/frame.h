#pragma once

// Ethernet, IP and UDP. The generator checks the server, so it shares no packet code with it.

#include <algorithm>

#include "base/address.h"
#include "base/prefetch.h"

namespace leasehold::storm {

inline constexpr size_t max_request_size = 640;
using FrameSpace = std::span<uint8_t, max_request_size>;

inline constexpr size_t ethernet_size = 14, ipv4_size = 20, ipv6_size = 40, udp_size = 8;
inline constexpr uint16_t ethertype_ipv4 = 0x0800, ethertype_arp = 0x0806, ethertype_ipv6 = 0x86dd;
inline constexpr uint8_t protocol_udp = 17, protocol_icmpv6 = 58;

// Appends in network byte order. The caller provides the room.
class FrameWriter {
 public:
  explicit FrameWriter(uint8_t* start) : at_(start) {}

  uint8_t* at() const { return at_; }
  FrameWriter& u8(uint8_t value) { return raw(value); }
  FrameWriter& u16(uint16_t value) { return raw(__builtin_bswap16(value)); }
  FrameWriter& u32(uint32_t value) { return raw(__builtin_bswap32(value)); }
  FrameWriter& u64(uint64_t value) { return raw(__builtin_bswap64(value)); }
  FrameWriter& mac(Mac value) { return raw(value); }
  FrameWriter& v4(Address value) { return u32(value.as_v4()); }
  FrameWriter& v6(Address value) { return u64(value.high()).u64(value.low()); }
  FrameWriter& bytes(Bytes value) {
    copy_short(at_, value);
    at_ += value.size();
    return *this;
  }
  FrameWriter& zeros(size_t count) {
    at_ = std::fill_n(at_, count, 0);
    return *this;
  }

 private:
  template <class T>
  FrameWriter& raw(T value) {
    store(at_, value);
    at_ += sizeof value;
    return *this;
  }

  uint8_t* at_;
};

struct UdpEndpoint {
  Mac mac;
  Address address;
  uint16_t port = 0;
};

// A local sender on a veth leaves the UDP checksum to hardware that is not there.
enum class UdpChecksum : uint8_t { finished, unfinished };

struct Arrival {
  Bytes frame;
  UdpChecksum checksum = UdpChecksum::finished;
};

// The most frames that are read or written in one go.
inline constexpr size_t batch_size = 32;

inline constexpr size_t cache_line = 64;

inline void prefetch(Bytes bytes) { prefetch_lines(bytes.data(), bytes.size()); }

struct ReceivedDatagram {
  UdpEndpoint from;
  UdpEndpoint to;
  Bytes payload;
  bool checksums_hold = false;

  // As read_datagram, but in place: to copy fields that were just written stalls the processor.
  bool read(Bytes frame, UdpChecksum state);
};

constexpr size_t headers_size(Family family) {
  return ethernet_size + (family == Family::v4 ? ipv4_size : ipv6_size) + udp_size;
}

// Puts the headers before a payload that lies from `headers_size` to `end`. Returns the frame's
// size.
size_t finish_datagram(uint8_t* frame, const uint8_t* end, const UdpEndpoint& from,
                       const UdpEndpoint& to);

// Nothing, unless the frame is a whole UDP datagram.
std::optional<ReceivedDatagram> read_datagram(Bytes frame, UdpChecksum state);

// Modified EUI-64 (RFC 4291 appendix A), and back.
inline Address link_local_of(Mac mac) {
  const uint64_t octets = __builtin_bswap64(mac.bits() ^ 2);
  const uint64_t id = (octets >> 40 << 40) | uint64_t{0xfffe} << 24 | (octets >> 16 & 0xff'ffff);
  return Address(Uint128{0xfe80} << 112 | id);
}
Mac mac_within(Address link_local);

// RFC 2464 §7.
Mac multicast_mac_of(Address group);

}  // namespace leasehold::storm
