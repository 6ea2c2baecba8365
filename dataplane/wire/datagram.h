#pragma once

#include "base/address.h"
#include "dataplane/wire/drop.h"
#include "dataplane/wire/reader.h"

namespace leasehold {

namespace udp_port {
inline constexpr uint16_t server4 = 67;
inline constexpr uint16_t client4 = 68;
inline constexpr uint16_t client6 = 546;
inline constexpr uint16_t server6 = 547;
inline constexpr uint16_t boot_service = 4011;  // PXE 2.1
}  // namespace udp_port

inline constexpr Address limited_broadcast = Address::v4(0xffffffff);

struct Endpoint {
  Address address;
  Mac mac;
  uint16_t port = 0;
};

// What the Ethernet, VLAN, IP and UDP headers say.
struct PacketHeaders {
  Endpoint from;
  Endpoint to;
  uint16_t vlan = 0;
  bool checksum_offload = false;  // in sending: sum only the pseudo-header, for a device to finish

  Family family() const { return to.address.family(); }
};

struct Datagram : PacketHeaders {
  Bytes payload;
};

// Where a frame has its headers.
struct DatagramLayout {
  // Accepts UDP to any port.
  Drop parse(Reader frame);
  bool has_tag() const { return ip != 14; }

  Family family;
  uint8_t ip;
  uint8_t udp;
  uint16_t to_port;
  Extent payload;
};

// As Mac::bits(), in one load, for a MAC that has two bytes before it.
inline uint64_t mac_bits_at(const uint8_t* wire) { return load<uint64_t>(wire - 2) >> 16; }

// A view of the headers of a frame.
class Headers {
 public:
  Headers() = default;
  Headers(const uint8_t* frame, const DatagramLayout& layout)
      : frame_(frame), ip_(frame + layout.ip), udp_(frame + layout.udp) {}

  // Their checksums and addresses. `size` is the payload's.
  Drop check4(size_t size) const;
  Drop check6(size_t size) const;

  const Mac* to_mac() const { return reinterpret_cast<const Mac*>(frame_); }
  const Mac* from_mac() const { return to_mac() + 1; }
  uint16_t vlan() const { return ip_ == frame_ + 14 ? 0 : load_be16(frame_ + 14) & 0xfff; }
  Address from4() const { return Address::v4(load_be32(ip_ + 12)); }
  Address to4() const { return Address::v4(load_be32(ip_ + 16)); }
  Address from6() const { return Address::v6(ip_ + 8); }
  Address to6() const { return Address::v6(ip_ + 24); }
  uint16_t from_port() const { return load_be16(udp_); }
  const uint8_t* payload() const { return udp_ + 8; }

  Datagram datagram(Family family) const;

 private:
  const uint8_t* frame_ = nullptr;
  const uint8_t* ip_ = nullptr;
  const uint8_t* udp_ = nullptr;
};

// Whether a frame that parses is of IPv6.
inline bool is_ipv6(Bytes frame) {
  if (frame.size() < 18) [[unlikely]]
    return false;
  return frame[12] == 0x86 || (frame[12] == 0x81 && frame[16] == 0x86);
}

// Parses and checks.
Drop parse_datagram(Bytes frame, Datagram& datagram);

// Where the UDP payload begins in a frame that we send.
constexpr size_t payload_offset(Family family, uint16_t vlan) {
  return (vlan != 0 ? 18 : 14) + (family == Family::v4 ? 20 : 40) + 8;
}

// The most UDP payload that one frame carries. Replies never use jumbo frames.
constexpr size_t payload_limit(Family family, size_t mtu) {
  const size_t packet = mtu < 576 ? 576 : (mtu < 1500 ? mtu : 1500);
  return packet - (family == Family::v4 ? 20 : 40) - 8;
}

// An Endpoint whose MAC stays where it is.
struct Target {
  Address address;
  const Mac* mac;
  uint16_t port = 0;
};

// What a reply's frame is padded to, without a VLAN tag. Few are longer.
constexpr size_t least_padded_size(Family family) { return family == Family::v4 ? 480 : 320; }
// The room that any padded frame fits in.
inline constexpr size_t max_padded_size = 1536 + 4;

// The headers before a payload are written in three steps. The first takes only what a template
// knows, and leaves the sum of that in each checksum's field.
void begin_headers(Family family, uint8_t* payload, size_t size, uint16_t from_port);
void address_headers(Family family, uint8_t* payload, Target from, Target to, uint16_t vlan);
// The frame must be padded. A device that offloads the checksum is left the pseudo-header's sum.
void finish_checksum(Family family, uint8_t* payload, size_t size, bool offload);

// All the steps, for a payload that is in its place and not padded. Returns the frame's size.
size_t finish_datagram(uint8_t* frame, const PacketHeaders& headers, size_t payload_size);

}  // namespace leasehold
