#include "tools/leasestorm/frame.h"

#include "tools/leasestorm/checksum.h"

namespace leasehold::storm {
namespace {

constexpr uint8_t hop_limit = 64;

// Each returns the two addresses, for the pseudo-header.
Bytes write_ipv4(uint8_t* header, uint16_t udp_length, Address from, Address to) {
  FrameWriter out(header);
  out.u16(0x4500).u16(ipv4_size + udp_length).u32(0).u8(hop_limit).u8(protocol_udp).u16(0);
  out.v4(from).v4(to);
  store(header + 10, complement(short_sum({header, ipv4_size})));
  return {header + 12, 8};
}

Bytes write_ipv6(uint8_t* header, uint16_t udp_length, Address from, Address to) {
  FrameWriter(header).u32(6 << 28).u16(udp_length).u8(protocol_udp).u8(hop_limit).v6(from).v6(to);
  return {header + 8, 32};
}

// Each returns the UDP segment, which is empty if there is none.
Bytes read_ipv4(Bytes ip, ReceivedDatagram& datagram) {
  if (ip.size() < ipv4_size || ip[9] != protocol_udp) return {};
  const size_t header_size = size_t{ip[0] & 0xfU} * 4;
  const size_t size = load_be16(&ip[2]);
  const bool fragment = (load_be16(&ip[6]) & 0x3fff) != 0;
  if (fragment || header_size < ipv4_size || size < header_size || size > ip.size()) return {};
  datagram.from.address = Address::v4(load_be32(&ip[12]));
  datagram.to.address = Address::v4(load_be32(&ip[16]));
  datagram.checksums_hold = complement(short_sum(ip.first(header_size))) == 0;
  return ip.first(size).subspan(header_size);
}

Bytes read_ipv6(Bytes ip, ReceivedDatagram& datagram) {
  if (ip.size() < ipv6_size || ip[6] != protocol_udp) return {};
  const size_t size = load_be16(&ip[4]);
  if (ipv6_size + size > ip.size()) return {};
  datagram.from.address = Address::v6(&ip[8]);
  datagram.to.address = Address::v6(&ip[24]);
  datagram.checksums_hold = true;
  return ip.subspan(ipv6_size, size);
}

bool udp_checksum_holds(Bytes ip, bool v4, Bytes udp) {
  // Only IPv4 may go without one (RFC 8200 §8.1).
  if (load<uint16_t>(&udp[6]) == 0) return v4;
  return (v4 ? transport_checksum(ip.subspan(12, 8), protocol_udp, udp)
             : transport_checksum(ip.subspan(8, 32), protocol_udp, udp)) == 0;
}

}  // namespace

[[gnu::flatten]] size_t finish_datagram(uint8_t* frame, const uint8_t* end, const UdpEndpoint& from,
                                        const UdpEndpoint& to) {
  const bool v4 = to.address.is_v4();
  uint8_t* ip =
      FrameWriter(frame).mac(to.mac).mac(from.mac).u16(v4 ? ethertype_ipv4 : ethertype_ipv6).at();
  uint8_t* udp = ip + (v4 ? ipv4_size : ipv6_size);
  const uint16_t length = end - udp;
  const Bytes addresses = (v4 ? write_ipv4 : write_ipv6)(ip, length, from.address, to.address);
  FrameWriter(udp).u16(from.port).u16(to.port).u16(length).u16(0);
  const uint16_t checksum = transport_checksum(addresses, protocol_udp, {udp, length});
  store(udp + 6, for_udp(checksum));
  return end - frame;
}

[[gnu::flatten]] bool ReceivedDatagram::read(Bytes frame, UdpChecksum state) {
  const uint16_t ethertype = frame.size() < ethernet_size ? 0 : load_be16(&frame[12]);
  const bool v4 = ethertype == ethertype_ipv4;
  if (!v4 && ethertype != ethertype_ipv6) return false;
  const Bytes ip = frame.subspan(ethernet_size);
  const Bytes segment = v4 ? read_ipv4(ip, *this) : read_ipv6(ip, *this);
  if (segment.size() < udp_size) return false;
  const size_t length = load_be16(&segment[4]);
  if (length < udp_size || length > segment.size()) return false;
  const Bytes udp = segment.first(length);
  to.mac = Mac::from(&frame[0]);
  from.mac = Mac::from(&frame[6]);
  from.port = load_be16(&udp[0]);
  to.port = load_be16(&udp[2]);
  payload = udp.subspan(udp_size);
  checksums_hold &= state == UdpChecksum::unfinished || udp_checksum_holds(ip, v4, udp);
  return true;
}

std::optional<ReceivedDatagram> read_datagram(Bytes frame, UdpChecksum state) {
  ReceivedDatagram datagram;
  return datagram.read(frame, state) ? std::optional(datagram) : std::nullopt;
}

Mac mac_within(Address link_local) {
  uint8_t id[8];
  store_be64(id, link_local.low());
  return {{static_cast<uint8_t>(id[0] ^ 2), id[1], id[2], id[5], id[6], id[7]}};
}

Mac multicast_mac_of(Address group) {
  Mac mac;
  FrameWriter(mac.octets.data()).u16(0x3333).u32(group.low());
  return mac;
}

}  // namespace leasehold::storm
