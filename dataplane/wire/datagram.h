#pragma once

#include "dataplane/wire/drop.h"
#include "lease-db/address.h"
#include "lease-db/mac.h"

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
struct Envelope {
  Endpoint from;
  Endpoint to;
  uint16_t vlan = 0;
  bool checksum_offload = false;  // in sending: sum only the pseudo-header, for a device to finish

  Family family() const { return to.address.family(); }
};

struct Datagram : Envelope {
  Bytes payload;
};

// Accepts UDP to any port.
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

// Writes the headers and checksums around a payload that is in place. Returns the frame's size.
size_t seal_datagram(uint8_t* frame, const Envelope& envelope, size_t payload_size);

}  // namespace leasehold
