#include "dataplane/wire/datagram.h"

#include "dataplane/wire/checksum.h"

namespace leasehold {
namespace {

constexpr uint16_t ether_type_ip4 = 0x0800;
constexpr uint16_t ether_type_vlan = 0x8100;
constexpr uint16_t ether_type_ip6 = 0x86dd;
constexpr uint8_t protocol_udp = 17;
constexpr uint8_t protocol_fragment = 44;
constexpr uint8_t hop_limit = 64;
constexpr size_t ip4_size = 20;
constexpr size_t ip6_size = 40;
constexpr size_t udp_size = 8;

template <size_t size>
uint64_t sum_fixed(const uint8_t* bytes) {
  uint64_t sum = 0;
  for (size_t at = 0; at < size; at += 4) sum += load<uint32_t>(bytes + at);
  return sum;
}

// RFC 768, RFC 8200 §8.1.
uint64_t pseudo_header_sum(uint64_t address_sum, size_t udp_length) {
  return address_sum + __builtin_bswap16(static_cast<uint16_t>(protocol_udp + udp_length));
}

// A kernel that counts on the NIC to finish the checksum leaves the pseudo-header's sum in its
// place. Across veth and tap nothing finishes it, and that is how relays in containers send.
bool checksum_is_good(Bytes udp, uint64_t address_sum) {
  const uint64_t pseudo = pseudo_header_sum(address_sum, udp.size());
  return load<uint16_t>(&udp[6]) == fold(pseudo) || fold(pseudo + sum_words(udp)) == 0xffff;
}

Drop parse_udp(Bytes udp, uint64_t address_sum, Datagram& datagram) {
  if (udp.size() < udp_size) return Drop::truncated_frame;
  const size_t length = load_be16(&udp[4]);
  if (length < udp_size || length > udp.size()) return Drop::truncated_frame;
  datagram.from.port = load_be16(udp.data());
  datagram.to.port = load_be16(&udp[2]);
  datagram.payload = udp.subspan(udp_size, length - udp_size);
  // Only IPv4 may leave the checksum out.
  if (load<uint16_t>(&udp[6]) == 0 && datagram.family() == Family::v4) return Drop::none;
  return checksum_is_good(udp.first(length), address_sum) ? Drop::none : Drop::bad_checksum;
}

Drop parse_ip4(Bytes ip, Datagram& datagram) {
  if (ip.size() < ip4_size) return Drop::truncated_frame;
  const size_t header = size_t{ip[0] & 0xfU} * 4;
  const size_t length = load_be16(&ip[2]);
  if (ip[0] >> 4 != 4 || header < ip4_size || length < header) return Drop::bad_ip_header;
  if (length > ip.size()) return Drop::truncated_frame;
  if (ip[9] != protocol_udp) return Drop::not_dhcp;
  if ((load_be16(&ip[6]) & 0x3fff) != 0) return Drop::fragment;
  const uint64_t sum =
      header == ip4_size ? sum_fixed<ip4_size>(ip.data()) : sum_words(ip.first(header));
  if (fold(sum) != 0xffff) return Drop::bad_checksum;
  datagram.from.address = Address::v4(load_be32(&ip[12]));
  datagram.to.address = Address::v4(load_be32(&ip[16]));
  return parse_udp(ip.subspan(header, length - header), sum_fixed<8>(&ip[12]), datagram);
}

Drop parse_ip6(Bytes ip, Datagram& datagram) {
  if (ip.size() < ip6_size) return Drop::truncated_frame;
  if (ip[0] >> 4 != 6) return Drop::bad_ip_header;
  const size_t length = load_be16(&ip[4]);
  if (length > ip.size() - ip6_size) return Drop::truncated_frame;
  if (ip[6] != protocol_udp) return ip[6] == protocol_fragment ? Drop::fragment : Drop::not_dhcp;
  datagram.from.address = Address::v6(&ip[8]);
  datagram.to.address = Address::v6(&ip[24]);
  // An IPv4-mapped address would pass for IPv4 from here on, and a reply must reach one node.
  if (datagram.from.address.is_v4() || datagram.to.address.is_v4()) return Drop::bad_ip_header;
  if (!datagram.from.address || ip[8] == 0xff) return Drop::bad_ip_header;
  return parse_udp(ip.subspan(ip6_size, length), sum_fixed<32>(&ip[8]), datagram);
}

uint8_t* write_ethernet(uint8_t* at, const Envelope& envelope, uint16_t ether_type) {
  store(at, envelope.to.mac);
  store(at + 6, envelope.from.mac);
  at += 12;
  if (envelope.vlan != 0) {
    store_be32(at, uint32_t{ether_type_vlan} << 16 | envelope.vlan);
    at += 4;
  }
  store_be16(at, ether_type);
  return at + 2;
}

// These two return the sum of the addresses, which the UDP checksum needs.
uint64_t write_ip4(uint8_t* ip, const Envelope& envelope, size_t udp_length) {
  constexpr uint32_t dont_fragment = 0x4000;
  store_be32(ip, 0x45000000 | static_cast<uint32_t>(ip4_size + udp_length));
  store_be32(ip + 4, dont_fragment);
  store_be32(ip + 8, uint32_t{hop_limit} << 24 | uint32_t{protocol_udp} << 16);
  store_be32(ip + 12, envelope.from.address.as_v4());
  store_be32(ip + 16, envelope.to.address.as_v4());
  const uint64_t address_sum = sum_fixed<8>(ip + 12);
  store(ip + 10, static_cast<uint16_t>(~fold(sum_fixed<12>(ip) + address_sum)));
  return address_sum;
}

uint64_t write_ip6(uint8_t* ip, const Envelope& envelope, size_t udp_length) {
  store_be32(ip, 0x60000000);
  store_be32(ip + 4, static_cast<uint32_t>(udp_length << 16) | protocol_udp << 8 | hop_limit);
  envelope.from.address.write_v6(ip + 8);
  envelope.to.address.write_v6(ip + 24);
  return sum_fixed<32>(ip + 8);
}

}  // namespace

Drop parse_datagram(Bytes frame, Datagram& datagram) {
  if (frame.size() < 18) return Drop::truncated_frame;
  datagram.to.mac = Mac::from(frame.data());
  datagram.from.mac = Mac::from(&frame[6]);
  const bool tagged = load_be16(&frame[12]) == ether_type_vlan;
  datagram.vlan = tagged ? load_be16(&frame[14]) & 0xfff : 0;
  const size_t header = tagged ? 18 : 14;
  switch (load_be16(&frame[header - 2])) {
    case ether_type_ip4: return parse_ip4(frame.subspan(header), datagram);
    case ether_type_ip6: return parse_ip6(frame.subspan(header), datagram);
    default: return Drop::not_dhcp;
  }
}

size_t seal_datagram(uint8_t* frame, const Envelope& envelope, size_t payload_size) {
  const bool v4 = envelope.family() == Family::v4;
  const size_t length = udp_size + payload_size;
  uint8_t* ip = write_ethernet(frame, envelope, v4 ? ether_type_ip4 : ether_type_ip6);
  const uint64_t address_sum =
      v4 ? write_ip4(ip, envelope, length) : write_ip6(ip, envelope, length);
  uint8_t* udp = ip + (v4 ? ip4_size : ip6_size);
  store_be32(udp, uint32_t{envelope.from.port} << 16 | envelope.to.port);
  store_be32(udp + 4, static_cast<uint32_t>(length << 16));
  const uint64_t pseudo = pseudo_header_sum(address_sum, length);
  const auto checksum = static_cast<uint16_t>(
      envelope.checksum_offload ? fold(pseudo) : ~fold(pseudo + sum_words({udp, length})));
  store(udp + 6, checksum == 0 ? uint16_t{0xffff} : checksum);
  return static_cast<size_t>(udp - frame) + length;
}

}  // namespace leasehold
