#include "tools/leasestorm/neighbours.h"

#include "tools/leasestorm/checksum.h"

namespace leasehold::storm {
namespace {

constexpr size_t arp_size = 28;
constexpr uint16_t arp_request = 1, arp_reply = 2;

constexpr size_t discovery_size = 24, link_layer_option_size = 8;
constexpr uint8_t solicitation = 135, advertisement = 136;
constexpr uint32_t solicited_and_override = 0x6000'0000;

// RFC 826.
size_t write_arp(FrameSpace frame, uint16_t operation, const UdpEndpoint& from,
                 const UdpEndpoint& to) {
  FrameWriter out(frame.data());
  out.mac(to.mac).mac(from.mac).u16(ethertype_arp);
  out.u16(1).u16(ethertype_ipv4).u8(sizeof(Mac)).u8(4).u16(operation);
  out.mac(from.mac).v4(from.address).mac(to.mac).v4(to.address);
  return out.at() - frame.data();
}

// RFC 4861 §4.3 and §4.4.
size_t write_discovery(FrameSpace frame, uint8_t type, Address target, const UdpEndpoint& from,
                       const UdpEndpoint& to) {
  const bool asks = type == solicitation;
  FrameWriter out(frame.data());
  out.mac(to.mac).mac(from.mac).u16(ethertype_ipv6);
  out.u32(6 << 28).u16(discovery_size + link_layer_option_size).u8(protocol_icmpv6).u8(255);
  const uint8_t* addresses = out.at();
  uint8_t* icmp = out.v6(from.address).v6(to.address).at();
  out.u8(type).u8(0).u16(0).u32(asks ? 0 : solicited_and_override).v6(target);
  out.u8(asks ? 1 : 2).u8(1).mac(from.mac);
  store(icmp + 2, transport_checksum({addresses, icmp}, protocol_icmpv6, {icmp, out.at()}));
  return out.at() - frame.data();
}

// RFC 4291 §2.7.1.
Address solicited_node_of(Address address) {
  return Address(Uint128{0xff02} << 112 | 0x1'ff00'0000 | (address.low() & 0xff'ffff));
}

}  // namespace

size_t Neighbours::ask_for_server(FrameSpace out) const {
  const UdpEndpoint relay{plan_.relay_mac, plan_.source_of(0)};
  if (plan_.family == Family::v4) {
    return write_arp(out, arp_request, relay, {broadcast_mac, plan_.server});
  }
  const Address group = solicited_node_of(plan_.server);
  return write_discovery(out, solicitation, plan_.server, relay, {multicast_mac_of(group), group});
}

size_t Neighbours::receive(Bytes frame, FrameSpace answer, Time now) {
  if (frame.size() < ethernet_size) return 0;
  const Bytes packet = frame.subspan(ethernet_size);
  switch (load_be16(&frame[12])) {
    case ethertype_arp: return receive_arp(packet, answer, now);
    case ethertype_ipv6: return receive_icmpv6(Mac::from(&frame[6]), packet, answer, now);
    default: return 0;
  }
}

size_t Neighbours::receive_arp(Bytes arp, FrameSpace answer, Time now) {
  if (arp.size() < arp_size) return 0;
  const UdpEndpoint sender{Mac::from(&arp[8]), Address::v4(load_be32(&arp[14]))};
  const Address target = Address::v4(load_be32(&arp[24]));
  if (sender.address == plan_.server) server_mac_ = sender.mac;
  const auto owner = owner_of(target, now);
  if (load_be16(&arp[6]) != arp_request || !owner) return 0;
  return write_arp(answer, arp_reply, {*owner, target}, sender);
}

size_t Neighbours::receive_icmpv6(Mac sender_mac, Bytes ip, FrameSpace answer, Time now) {
  if (ip.size() < ipv6_size + discovery_size || ip[6] != protocol_icmpv6) return 0;
  const UdpEndpoint sender{sender_mac, Address::v6(&ip[8])};
  const uint8_t type = ip[ipv6_size];
  const Address target = Address::v6(&ip[ipv6_size + 8]);
  if (type == advertisement && target == plan_.server) server_mac_ = sender_mac;
  const auto owner = owner_of(target, now);
  if (type != solicitation || !sender.address || !owner) return 0;
  return write_discovery(answer, advertisement, target, {*owner, target}, sender);
}

std::optional<Mac> Neighbours::owner_of(Address address, Time now) const {
  if (plan_.relayed()) {
    const auto link = plan_.link_with(address);
    const bool ours = address == plan_.source || (link && address == plan_.relay_of(*link)) ||
                      fleet_.holder_of(address, now);
    return ours ? std::optional(plan_.relay_mac) : std::nullopt;
  }
  const Mac mac = mac_within(address);
  if (address == link_local_of(mac) && plan_.client_with(mac)) return mac;
  return fleet_.holder_of(address, now);
}

}  // namespace leasehold::storm
