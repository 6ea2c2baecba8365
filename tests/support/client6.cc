#include "tests/support/client6.h"

#include <algorithm>

namespace leasehold::test {
namespace {

Bytes at_least(size_t size, Bytes bytes) {
  if (bytes.size() < size) throw Error("a DHCPv6 field is cut short");
  return bytes;
}

template <class T>
T only(const std::vector<T>& items, const std::string& what) {
  if (items.size() != 1) throw Error(std::to_string(items.size()) + " " + what + ", not one");
  return items.front();
}

Lease6 read_address(Bytes value) {
  at_least(24, value);
  return {{Address::v6(value.data()), 0}, load_be32(&value[16]), load_be32(&value[20])};
}

Lease6 read_prefix(Bytes value) {
  at_least(25, value);
  return {{Address::v6(&value[9]), value[8]}, load_be32(value.data()), load_be32(&value[4])};
}

}  // namespace

Options6 Options6::read(Bytes field) {
  Options6 options;
  while (!field.empty()) {
    const size_t size = load_be16(&at_least(4, field)[2]);
    options.push_back(
        {load_be16(field.data()), buffer(at_least(4 + size, field).subspan(4, size))});
    field = field.subspan(4 + size);
  }
  return options;
}

Buffer Options6::bytes() const {
  Buffer all;
  for (const auto& [code, value] : *this) all = join({all, be16(code), be16(value.size()), value});
  return all;
}

size_t Options6::count(uint16_t code) const {
  return std::ranges::count(*this, code, &Option6::code);
}

std::optional<Buffer> Options6::find(uint16_t code) const {
  const auto found = std::ranges::find(*this, code, &Option6::code);
  return found != end() ? std::optional(found->value) : std::nullopt;
}

std::optional<Status6> Options6::status() const {
  const auto value = find(option6::status);
  return value ? std::optional(Status6{load_be16(at_least(2, *value).data())}) : std::nullopt;
}

Ia6 Ia6::read(const Option6& option) {
  const Bytes value = at_least(12, option.value);
  const Options6 inner = Options6::read(value.subspan(12));
  Ia6 ia{.code = option.code,
         .iaid = load_be32(value.data()),
         .t1 = load_be32(&value[4]),
         .t2 = load_be32(&value[8]),
         .status = inner.status()};
  for (const Option6& each : inner) {
    if (each.code == option6::ia_address) ia.leases.push_back(read_address(each.value));
    if (each.code == option6::ia_prefix) ia.leases.push_back(read_prefix(each.value));
  }
  return ia;
}

Option6 Ia6::option() const {
  Options6 inner;
  for (const Lease6& lease : leases) {
    const Buffer times = join({be32(lease.preferred), be32(lease.valid)});
    inner.push_back(
        code == option6::ia_pd
            ? Option6{option6::ia_prefix, join({times, {lease.length}, wire(lease.address)})}
            : Option6{option6::ia_address, join({wire(lease.address), times})});
  }
  return {code, join({be32(iaid), be32(t1), be32(t2), inner.bytes()})};
}

Ia6 ia_na(uint32_t iaid, Address listed) {
  Ia6 ia{option6::ia_na, iaid};
  if (listed) ia.leases.push_back({{listed, 0}});
  return ia;
}

Ia6 ia_pd(uint32_t iaid, Prefix listed) {
  Ia6 ia{option6::ia_pd, iaid};
  if (listed.length != 0) ia.leases.push_back({listed});
  return ia;
}

Dhcp6 Dhcp6::read(const Packet& packet, Type6 layers) {
  Dhcp6 message{.headers = packet};
  Buffer rest = packet.payload;
  while (Type6{at_least(4, rest)[0]} == layers) {
    Options6 options = Options6::read(at_least(34, rest).subspan(34));
    const Buffer inner = options.find(option6::relay_message).value();
    std::erase_if(options, [](const Option6& each) { return each.code == option6::relay_message; });
    message.relays.push_back({Address::v6(&rest[2]), Address::v6(&rest[18]), options, rest[1]});
    rest = inner;
  }
  message.type = Type6{rest[0]};
  message.xid = load_be32(rest.data()) & 0xffffff;
  message.options = Options6::read(Bytes(rest).subspan(4));
  return message;
}

Buffer Dhcp6::payload() const {
  Buffer bytes = join({be32(static_cast<uint32_t>(type) << 24 | xid), options.bytes()});
  for (auto relay = relays.rbegin(); relay != relays.rend(); ++relay) {
    Buffer link(16);  // also if it is IPv4-mapped
    relay->link.write_v6(link.data());
    bytes = join({{static_cast<uint8_t>(Type6::relay_forward), relay->hops},
                  link,
                  wire(relay->peer),
                  relay->options.bytes(),
                  Options6{{option6::relay_message, bytes}}.bytes()});
  }
  return bytes;
}

Dhcp6 Dhcp6::with(uint16_t code, Buffer value) const {
  Dhcp6 copy = *this;
  copy.options.push_back({code, std::move(value)});
  return copy;
}

Dhcp6 Dhcp6::without(uint16_t code) const {
  Dhcp6 copy = *this;
  std::erase_if(copy.options, [&](const Option6& each) { return each.code == code; });
  return copy;
}

Dhcp6 Dhcp6::via(Relay6 relay) const {
  Dhcp6 copy = *this;
  relay.hops = static_cast<uint8_t>(relays.size());
  if (!relay.peer) relay.peer = headers.from.address;
  copy.relays.insert(copy.relays.begin(), std::move(relay));
  copy.headers = {{ip("fd00::2"), {{2, 0, 0, 0, 0, 2}}, 547}, {ip("fd00::1"), server_mac, 547}};
  return copy;
}

std::vector<Ia6> Dhcp6::ias() const {
  std::vector<Ia6> all;
  for (const Option6& each : options) {
    if (each.code == option6::ia_na || each.code == option6::ia_pd) all.push_back(Ia6::read(each));
  }
  return all;
}

Ia6 Dhcp6::ia() const { return only(ias(), "IAs"); }
Lease6 Dhcp6::lease() const { return only(ia().leases, "leases in the IA"); }

Buffer duid_ll(Mac mac) { return join({be16(3), be16(1), wire(mac)}); }
Buffer duid_llt(Mac mac) { return join({be16(1), be16(1), be32(800'000'000), wire(mac)}); }
Buffer duid_uuid(uint8_t filler) { return join({be16(4), Buffer(16, filler)}); }

Address eui64_link_local(Mac mac) {
  const auto& m = mac.octets;
  const Buffer id = {static_cast<uint8_t>(m[0] ^ 2), m[1], m[2], 0xff, 0xfe, m[3], m[4], m[5]};
  return Address(Uint128{0xfe80} << 112 | load_be64(id.data()));
}

Dhcp6 Machine6::message_to(const Buffer& server, Type6 type,
                           const std::vector<Ia6>& with_ias) const {
  Dhcp6 message{.type = type,
                .options = {{option6::client_id, duid}},
                .headers = {{eui64_link_local(mac), mac, 546},
                            {ip("ff02::1:2"), {{0x33, 0x33, 0, 1, 0, 2}}, 547}}};
  if (type == Type6::request || type == Type6::renew || type == Type6::release ||
      type == Type6::decline) {
    message.options.push_back({option6::server_id, server});
  }
  for (const Ia6& ia : with_ias) message.options.push_back(ia.option());
  return relay ? message.via(*relay) : message;
}

}  // namespace leasehold::test
