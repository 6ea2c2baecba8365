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
  if constexpr (size % 16 == 0) {
    for (size_t at = 0; at < size; at += 8) {
      const auto words = load<uint64_t>(bytes + at);
      sum += words;
      sum += sum < words ? 1 : 0;
    }
    return (sum >> 32) + static_cast<uint32_t>(sum);
  }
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
  if (is_all_ones(pseudo + sum_words(udp))) [[likely]]
    return true;
  return load<uint16_t>(&udp[6]) == fold(pseudo);
}

Drop parse_udp(Reader frame, Extent udp, DatagramLayout& layout) {
  if (udp.size < udp_size) return Drop::truncated_frame;
  const size_t length = frame.be16(udp.offset + 4);
  if (length < udp_size || length > udp.size) return Drop::truncated_frame;
  layout.udp = static_cast<uint8_t>(udp.offset);
  layout.to_port = frame.be16(udp.offset + 2);
  layout.payload = udp.first(length).after(udp_size);
  return Drop::none;
}

Drop parse_ip4(Reader frame, DatagramLayout& layout) {
  const size_t ip = layout.ip;
  layout.family = Family::v4;
  if (frame.size() < ip + ip4_size) return Drop::truncated_frame;
  const size_t header = size_t{frame.u8(ip) & 0xfU} * 4;
  const size_t length = frame.be16(ip + 2);
  if (frame.u8(ip) >> 4 != 4 || header < ip4_size || length < header) return Drop::bad_ip_header;
  if (ip + length > frame.size()) return Drop::truncated_frame;
  if (frame.u8(ip + 9) != protocol_udp) return Drop::not_dhcp;
  if ((frame.be16(ip + 6) & 0x3fff) != 0) return Drop::fragment;
  return parse_udp(frame, Extent(ip, length).after(header), layout);
}

Drop parse_ip6(Reader frame, DatagramLayout& layout) {
  const size_t ip = layout.ip;
  layout.family = Family::v6;
  if (frame.size() < ip + ip6_size) return Drop::truncated_frame;
  if (frame.u8(ip) >> 4 != 6) return Drop::bad_ip_header;
  const size_t length = frame.be16(ip + 4);
  if (ip + ip6_size + length > frame.size()) return Drop::truncated_frame;
  if (const uint8_t next = frame.u8(ip + 6); next != protocol_udp)
    return next == protocol_fragment ? Drop::fragment : Drop::not_dhcp;
  return parse_udp(frame, {ip + ip6_size, length}, layout);
}

void write_ethernet(uint8_t* ip, Target from, Target to, uint16_t vlan, uint16_t ether_type) {
  uint8_t* frame = ip - 14;
  store_be16(ip - 2, ether_type);
  if (vlan != 0) {
    store_be32(ip - 6, uint32_t{ether_type_vlan} << 16 | vlan);
    frame -= 4;
  }
  std::memcpy(frame, to.mac, sizeof(Mac));
  std::memcpy(frame + sizeof(Mac), from.mac, sizeof(Mac));
}

std::span<uint8_t> write_udp(uint8_t* udp, size_t length, Target from, Target to,
                             uint64_t address_sum) {
  store_be32(udp, uint32_t{from.port} << 16 | to.port);
  store_be16(udp + 4, static_cast<uint16_t>(length));
  store(udp + 6, fold(pseudo_header_sum(address_sum, length)));
  return {udp, length};
}

}  // namespace

Drop DatagramLayout::parse(Reader frame) {
  if (frame.size() < 18) return Drop::truncated_frame;
  ip = frame.be16(12) == ether_type_vlan ? 18 : 14;
  switch (frame.be16(ip - 2)) {
    case ether_type_ip4: return parse_ip4(frame, *this);
    case ether_type_ip6: return parse_ip6(frame, *this);
    default: return Drop::not_dhcp;
  }
}

Drop Headers::check4(size_t size) const {
  const uint64_t address_sum = sum_fixed<8>(ip_ + 12);
  uint64_t sum = sum_fixed<12>(ip_) + address_sum;
  for (const uint8_t* option = ip_ + ip4_size; option != udp_; option += 4) [[unlikely]]
    sum += load<uint32_t>(option);
  if (!is_all_ones(sum)) [[unlikely]]
    return Drop::bad_checksum;
  // Only IPv4 may leave the checksum out.
  if (load<uint16_t>(udp_ + 6) == 0) return Drop::none;
  return checksum_is_good({udp_, udp_size + size}, address_sum) ? Drop::none : Drop::bad_checksum;
}

Drop Headers::check6(size_t size) const {
  // An IPv4-mapped address would pass for IPv4 from here on, and a reply must reach one node.
  if (from6().high() == 0 || to6().high() == 0 || ip_[8] == 0xff) [[unlikely]] {
    if (from6().is_v4() || to6().is_v4() || !from6() || ip_[8] == 0xff) return Drop::bad_ip_header;
  }
  return checksum_is_good({udp_, udp_size + size}, sum_fixed<32>(ip_ + 8)) ? Drop::none
                                                                           : Drop::bad_checksum;
}

Datagram Headers::datagram(Family family) const {
  const bool v4 = family == Family::v4;
  return {{{v4 ? from4() : from6(), *from_mac(), from_port()},
           {v4 ? to4() : to6(), *to_mac(), load_be16(udp_ + 2)},
           vlan()},
          {payload(), load_be16(udp_ + 4) - udp_size}};
}

Drop parse_datagram(Bytes frame, Datagram& datagram) {
  DatagramLayout layout;
  if (const Drop drop = layout.parse(Reader(frame)); failed(drop)) return drop;
  const Headers headers(frame.data(), layout);
  datagram = headers.datagram(layout.family);
  return layout.family == Family::v4 ? headers.check4(layout.payload.size)
                                     : headers.check6(layout.payload.size);
}

std::span<uint8_t> write_headers4(uint8_t* payload, size_t size, Target from, Target to,
                                  uint16_t vlan) {
  constexpr uint32_t dont_fragment = 0x4000;
  uint8_t* const ip = payload - udp_size - ip4_size;
  write_ethernet(ip, from, to, vlan, ether_type_ip4);
  store_be32(ip, 0x45000000 | static_cast<uint32_t>(ip4_size + udp_size + size));
  store_be32(ip + 4, dont_fragment);
  store_be32(ip + 8, uint32_t{hop_limit} << 24 | uint32_t{protocol_udp} << 16);
  store_be32(ip + 12, from.address.as_v4());
  store_be32(ip + 16, to.address.as_v4());
  const uint64_t address_sum = sum_fixed<8>(ip + 12);
  store(ip + 10, static_cast<uint16_t>(~fold(sum_fixed<12>(ip) + address_sum)));
  return write_udp(ip + ip4_size, udp_size + size, from, to, address_sum);
}

std::span<uint8_t> write_headers6(uint8_t* payload, size_t size, Target from, Target to,
                                  uint16_t vlan) {
  uint8_t* const ip = payload - udp_size - ip6_size;
  write_ethernet(ip, from, to, vlan, ether_type_ip6);
  store_be32(ip, 0x60000000);
  store_be32(ip + 4,
             static_cast<uint32_t>((udp_size + size) << 16) | protocol_udp << 8 | hop_limit);
  from.address.write_v6(ip + 8);
  to.address.write_v6(ip + 24);
  return write_udp(ip + ip6_size, udp_size + size, from, to, sum_fixed<32>(ip + 8));
}

void finish_checksum(Bytes udp, uint8_t* copy) {
  const auto checksum = static_cast<uint16_t>(~fold(sum_words(udp)));
  store(copy + 6, checksum == 0 ? uint16_t{0xffff} : checksum);
}

size_t seal_datagram(uint8_t* frame, const Envelope& envelope, size_t payload_size) {
  const auto target = [](const Endpoint& end) { return Target{end.address, &end.mac, end.port}; };
  const size_t offset = payload_offset(envelope.family(), envelope.vlan);
  const std::span<uint8_t> udp =
      (envelope.family() == Family::v4 ? write_headers4 : write_headers6)(
          frame + offset, payload_size, target(envelope.from), target(envelope.to), envelope.vlan);
  if (!envelope.checksum_offload) finish_checksum(udp, udp.data());
  return offset + payload_size;
}

}  // namespace leasehold
