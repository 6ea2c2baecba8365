#include "tests/support/frames.h"

#include <ostream>
#include <stdexcept>

#include "lease-db/change.h"

namespace leasehold::test {
namespace {

// RFC 1071, the slow and obvious way.
uint16_t ones_complement_sum(Bytes bytes) {
  uint32_t sum = 0;
  for (size_t i = 0; i < bytes.size(); ++i) sum += i % 2 == 0 ? bytes[i] << 8 : bytes[i];
  while (sum > 0xffff) sum = (sum & 0xffff) + (sum >> 16);
  return static_cast<uint16_t>(sum);
}

}  // namespace

Address ip(std::string_view text) { return Address::parse(text).value(); }
Prefix prefix(std::string_view text) { return Prefix::parse(text).value(); }
Buffer hex(std::string_view text) { return parse_hex(text).value(); }

Mac machine(uint32_t number) { return Mac::from(join({{0x52, 0x54}, be32(number)}).data()); }

Buffer buffer(Bytes bytes) { return {bytes.begin(), bytes.end()}; }
Buffer text(std::string_view characters) { return buffer(bytes_of(characters)); }
Buffer wire(Mac mac) { return buffer(mac.octets); }

Buffer be16(uint16_t number) {
  return {static_cast<uint8_t>(number >> 8), static_cast<uint8_t>(number)};
}

Buffer be32(uint32_t number) {
  return join({be16(static_cast<uint16_t>(number >> 16)), be16(static_cast<uint16_t>(number))});
}

Buffer wire(Address address) {
  if (address.is_v4()) return be32(address.as_v4());
  Buffer bytes(16);
  address.write_v6(bytes.data());
  return bytes;
}

Buffer join(std::initializer_list<Buffer> parts) {
  Buffer whole;
  for (const Buffer& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

Packet Packet::read(Bytes frame) {
  Datagram datagram;
  if (const Drop drop = parse_datagram(frame, datagram); drop != Drop::none)
    throw std::runtime_error("unreadable frame: " + std::string(to_string(drop)));
  const Bytes udp = frame.subspan(payload_offset(datagram.family(), datagram.vlan) - 8);
  const Buffer summed = join({wire(datagram.from.address), wire(datagram.to.address), be16(17),
                              be16(static_cast<uint16_t>(udp.size())), buffer(udp)});
  if (ones_complement_sum(summed) != 0xffff) throw std::runtime_error("wrong UDP checksum");
  return {datagram, buffer(datagram.payload)};
}

Buffer Packet::frame() const {
  Buffer bytes = join({Buffer(payload_offset(family(), vlan)), payload});
  finish_datagram(bytes.data(), *this, payload.size());
  return bytes;
}

void fix_ip4_checksum(Buffer& frame) {
  store_be16(&frame[24], 0);
  const Bytes header = Bytes(frame).subspan(14, size_t{frame[14] & 0xfU} * 4);
  store_be16(&frame[24], static_cast<uint16_t>(~ones_complement_sum(header)));
}

}  // namespace leasehold::test

namespace leasehold {
std::ostream& operator<<(std::ostream& out, Address address) { return out << to_string(address); }
std::ostream& operator<<(std::ostream& out, Mac mac) { return out << to_string(mac); }
std::ostream& operator<<(std::ostream& out, Drop drop) { return out << to_string(drop); }
std::ostream& operator<<(std::ostream& out, Event event) { return out << to_string(event); }
std::ostream& operator<<(std::ostream& out, State state) { return out << to_string(state); }
}  // namespace leasehold
