#include "tests/support/client4.h"

#include <algorithm>
#include <ostream>

namespace leasehold::test {
namespace {

Buffer padded(Buffer bytes, size_t size) {
  bytes.resize(size);
  return bytes;
}

}  // namespace

Buffer tlv(uint8_t code, const Buffer& value) {
  if (value.size() > 255) throw Error("an option holds at most 255 bytes");
  return join({{code, static_cast<uint8_t>(value.size())}, value});
}

Request4 Request4::with(uint8_t code, Buffer value) const {
  Request4 copy = *this;
  copy.options.push_back({code, std::move(value)});
  return copy;
}

Request4 Request4::without(uint8_t code) const {
  Request4 copy = *this;
  std::erase_if(copy.options, [&](const Option4& option) { return option.code == code; });
  return copy;
}

Request4 Request4::with_broadcast_flag() const {
  Request4 copy = *this;
  copy.flags |= 0x8000;
  return copy;
}

Request4 Request4::unicast(Address from, Address to) const {
  Request4 copy = *this;
  copy.headers.from.address = from;
  copy.headers.to = {to, server_mac, 67};
  return copy;
}

Request4 Request4::via(Address relay) const {
  Request4 copy = unicast(relay);
  copy.headers.from = {relay, relay_mac, 67};
  copy.giaddr = relay;
  copy.hops = 1;
  return copy;
}

Buffer Request4::payload() const {
  Buffer encoded = type == Type4::bootp ? Buffer() : tlv(53, {static_cast<uint8_t>(type)});
  for (const Option4& option : options) encoded = join({encoded, tlv(option.code, option.value)});
  return join({{op, htype, static_cast<uint8_t>(chaddr.size()), hops},
               be32(xid),
               be16(secs),
               be16(flags),
               be32(ciaddr.as_v4()),
               Buffer(8),
               be32(giaddr.as_v4()),
               padded(chaddr, 16),
               padded(sname, 64),
               padded(file, 128),
               {99, 130, 83, 99},
               encoded,
               tail});
}

Reply4::Reply4(Bytes frame) : Packet(Packet::read(frame)) {
  if (payload.size() < 240 || payload[0] != 2 || field(236, 4) != Buffer{99, 130, 83, 99})
    throw Error("the reply is no BOOTREPLY with options");
  read_options(Field::options, field(240, payload.size() - 240));
  const uint8_t overload = has(52) ? option(52).at(0) : 0;
  if ((overload & 1) != 0) read_options(Field::file, field(108, 128));
  if ((overload & 2) != 0) read_options(Field::sname, field(44, 64));
}

void Reply4::read_options(Field which, const Buffer& bytes) {
  size_t at = 0;
  while (at < bytes.size() && bytes[at] != 255) {
    const uint8_t code = bytes[at++];
    if (code == 0) continue;
    if (at == bytes.size() || at + 1 + bytes[at] > bytes.size())
      throw Error("an option of the reply overruns its field");
    instances.push_back({{code, buffer(Bytes(bytes).subspan(at + 1, bytes[at]))}, which});
    at += 1 + bytes[at];
  }
  if (at == bytes.size()) throw Error("a field of the reply has no end option");
  if (buffer(Bytes(bytes).subspan(at + 1)) != Buffer(bytes.size() - at - 1))
    throw Error("a field of the reply is not padded with zeros");
}

Buffer Reply4::field(size_t offset, size_t size) const {
  return buffer(Bytes(payload).subspan(offset, size));
}

Address Reply4::address_at(size_t offset) const {
  const uint32_t bits = load_be32(&payload[offset]);
  return bits != 0 ? Address::v4(bits) : Address();
}

Buffer Reply4::codes() const {
  Buffer all;
  for (const Instance& instance : instances) all.push_back(instance.code);
  return all;
}

bool Reply4::has(uint8_t code) const { return std::ranges::count(codes(), code) != 0; }

Buffer Reply4::option(uint8_t code) const {
  Buffer value;
  for (const Instance& instance : instances) {
    if (instance.code == code) value = join({value, instance.value});
  }
  return value;
}

uint32_t Reply4::number(uint8_t code) const {
  const Buffer value = option(code);
  if (value.size() != 4) throw Error("the reply has no four-byte option " + std::to_string(code));
  return load_be32(value.data());
}

Request4 Machine4::message(Type4 type) const {
  Request4 request{.type = type, .chaddr = wire(mac), .options = options};
  request.headers.from.mac = mac;
  return relay ? request.via(relay) : request;
}

Request4 Machine4::selecting(const Reply4& offer) const {
  return init_reboot(offer.yiaddr()).with(option4::server_id, offer.option(option4::server_id));
}

Request4 Machine4::init_reboot(Address wanted) const {
  return message(Type4::request).with(option4::requested_address, wanted);
}

// A unicast passes the relay as it would any router.
Request4 Machine4::from_own_address(Type4 type) const {
  Request4 request = message(type).unicast(address, server_id);
  request.headers.from.port = 68;
  request.giaddr = {};
  request.hops = 0;
  request.ciaddr = address;
  return request;
}

Request4 Machine4::renewing() const { return from_own_address(Type4::request); }

Request4 Machine4::rebinding() const {
  Request4 request = message(Type4::request);
  request.ciaddr = address;
  if (!relay) request.headers.from.address = address;
  return request;
}

Request4 Machine4::releasing() const {
  return from_own_address(Type4::release).with(option4::server_id, server_id);
}

Request4 Machine4::declining() const {
  return message(Type4::decline)
      .with(option4::requested_address, address)
      .with(option4::server_id, server_id);
}

}  // namespace leasehold::test

namespace leasehold {
std::ostream& operator<<(std::ostream& out, Type4 type) { return out << to_string(type); }
}  // namespace leasehold
