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

// Where an untagged frame has its IP addresses. In ours, the UDP header follows them.
constexpr size_t addresses_offset(Family family) { return family == Family::v4 ? 26 : 22; }

template <size_t size>
uint64_t sum_fixed(const uint8_t* bytes) {
  uint64_t sum = 0;
  for (size_t at = 0; at < size; at += 4) sum += load<uint32_t>(bytes + at);
  return sum;
}

// RFC 768, RFC 8200 §8.1: the pseudo-header, but for its addresses.
uint32_t pseudo_header_rest(const uint8_t* udp) {
  return load<uint16_t>(udp + 4) + (uint32_t{protocol_udp} << 8);
}

// A kernel that counts on the NIC to finish the checksum leaves the pseudo-header's sum in its
// place. Across veth and tap nothing finishes it, and that is how relays in containers send.
[[gnu::noinline]] Drop check_unfinished(const uint8_t* udp, uint64_t address_sum) {
  const uint16_t pseudo_header = fold(address_sum + pseudo_header_rest(udp));
  return load<uint16_t>(udp + 6) == pseudo_header ? Drop::none : Drop::bad_checksum;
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

// The checksum's field has the rest of the pseudo-header by then. sum(Bytes frame) is given
// the frame as if it had no VLAN tag, and sums it from its addresses on.
void finish_checksum(Family family, uint8_t* payload, size_t size, bool offload, auto sum) {
  const size_t headers = payload_offset(family, 0);
  const uint8_t* const frame = payload - headers;
  uint8_t* const field = payload - 2;
  if (offload) {
    const uint8_t* const addresses = frame + addresses_offset(family);
    return store(field,
                 fold(load<uint16_t>(field) +
                      (family == Family::v4 ? sum_fixed<8>(addresses) : sum_fixed<32>(addresses))));
  }
  const auto checksum = static_cast<uint16_t>(~fold(sum(Bytes(frame, headers + size))));
  // udhcpc takes RFC 768's all ones for a wrong checksum, so IPv4 keeps the 0, which means none.
  store(field, checksum == 0 && family == Family::v6 ? uint16_t{0xffff} : checksum);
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
  // RFC 1542 §2.1: a message has 300 bytes at least.
  const uint32_t udp_sum = sum_words<9 * vector_size>({udp_, udp_size + size});
  if (is_all_ones(address_sum + pseudo_header_rest(udp_) + udp_sum)) [[likely]]
    return Drop::none;
  return check_unfinished(udp_, address_sum);
}

Drop Headers::check6(size_t size) const {
  // An IPv4-mapped address would pass for IPv4 from here on, and a reply must reach one node.
  if (from6().high() == 0 || to6().high() == 0 || ip_[8] == 0xff) [[unlikely]] {
    if (from6().is_v4() || to6().is_v4() || !from6() || !to6() || ip_[8] == 0xff)
      return Drop::bad_ip_header;
  }
  if (is_all_ones(pseudo_header_rest(udp_) + sum_words({ip_ + 8, 32 + udp_size + size}))) [[likely]]
    return Drop::none;
  return check_unfinished(udp_, sum_fixed<32>(ip_ + 8));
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

void begin_headers(Family family, uint8_t* payload, size_t size, uint16_t from_port) {
  constexpr uint32_t dont_fragment = 0x4000;
  const auto udp_length = static_cast<uint32_t>(udp_size + size);
  uint8_t* const udp = payload - udp_size;
  if (family == Family::v4) {
    uint8_t* const ip = udp - ip4_size;
    store_be16(ip - 2, ether_type_ip4);
    store_be32(ip, 0x45000000 | (ip4_size + udp_length));
    store_be32(ip + 4, dont_fragment);
    store_be32(ip + 8, uint32_t{hop_limit} << 24 | uint32_t{protocol_udp} << 16);
    store(ip + 10, fold(sum_fixed<12>(ip)));
  } else {
    uint8_t* const ip = udp - ip6_size;
    store_be16(ip - 2, ether_type_ip6);
    store_be32(ip, 0x60000000);
    store_be32(ip + 4, udp_length << 16 | protocol_udp << 8 | hop_limit);
  }
  store_be16(udp, from_port);
  store_be16(udp + 4, static_cast<uint16_t>(udp_length));
  store(udp + 6, fold(pseudo_header_rest(udp)));
}

void address_headers(Family family, uint8_t* payload, Target from, Target to, uint16_t vlan) {
  uint8_t* frame = payload - payload_offset(family, 0);
  uint8_t* const addresses = frame + addresses_offset(family);
  if (family == Family::v4) {
    uint8_t* const checksum = addresses - 2;
    const uint64_t rest = load<uint16_t>(checksum);
    store_be32(addresses, from.address.as_v4());
    store_be32(addresses + 4, to.address.as_v4());
    store(checksum, static_cast<uint16_t>(~fold(rest + sum_fixed<8>(addresses))));
  } else {
    from.address.write_v6(addresses);
    to.address.write_v6(addresses + 16);
  }
  store_be16(payload - udp_size + 2, to.port);
  if (vlan != 0) {
    frame -= 4;
    store_be32(frame + 2 * sizeof(Mac), uint32_t{ether_type_vlan} << 16 | vlan);
  }
  std::memcpy(frame, to.mac, sizeof(Mac));
  std::memcpy(frame + sizeof(Mac), from.mac, sizeof(Mac));
}

void finish_checksum(Family family, uint8_t* payload, size_t size, bool offload) {
  finish_checksum(family, payload, size, offload, [family](Bytes frame) {
    uint32_t sum = sum_padded(frame, least_padded_size(family));
    for (size_t at = addresses_offset(family); at != vector_size - 2; at += 2)
      sum += load<uint16_t>(&frame[at]);
    return sum;
  });
}

size_t finish_datagram(uint8_t* frame, const PacketHeaders& headers, size_t payload_size) {
  const auto target = [](const Endpoint& end) { return Target{end.address, &end.mac, end.port}; };
  const Family family = headers.family();
  const size_t offset = payload_offset(family, headers.vlan);
  begin_headers(family, frame + offset, payload_size, headers.from.port);
  address_headers(family, frame + offset, target(headers.from), target(headers.to), headers.vlan);
  finish_checksum(
      family, frame + offset, payload_size, headers.checksum_offload,
      [family](Bytes whole) { return sum_words(whole.subspan(addresses_offset(family))); });
  return offset + payload_size;
}

}  // namespace leasehold
