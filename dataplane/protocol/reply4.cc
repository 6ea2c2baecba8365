#include "dataplane/protocol/reply4.h"

#include "dataplane/protocol/boot4.h"

namespace leasehold {
namespace {

// RFC 2131 §2, RFC 2132 §9.10; the IP and UDP headers count (RFC 3442).
size_t size_limit(const Request& request) {
  if (request.v4.type() == Type4::bootp) return bootp::min_size;
  const Bytes wish = request.v4.option(option4::max_size);
  const size_t datagram = wish.size() == 2 ? load_be16(wish.data()) : 0;
  return payload_limit(Family::v4, std::min<size_t>(datagram, request.attachment->interface.mtu));
}

// RFC 2131 §4.1. A routed reply goes back through the neighbour that the request came from.
Endpoint destination(const Request& request, const Answer4& answer) {
  const Message4& message = request.v4;
  const Endpoint& sender = request.datagram.from;
  // UEFI asks port 4011 from port 4011, and iPXE from 68.
  if (request.datagram.to.port == udp_port::boot_service && sender.address.as_v4() != 0)
    return sender;
  // RFC 1542 §5.4: BOOTP tries ciaddr before giaddr.
  if (message.giaddr() && !(answer.type == Type4::bootp && message.ciaddr())) {
    return {message.giaddr(), sender.mac,
            message.relay().source_port ? sender.port : udp_port::server4};
  }
  if (answer.type != Type4::nak) {
    if (message.ciaddr()) return {message.ciaddr(), sender.mac, udp_port::client4};
    if (answer.address && request.client.mac && !message.wants_broadcast()) {
      return {answer.address, request.client.mac, udp_port::client4};
    }
  }
  return {limited_broadcast, broadcast_mac, udp_port::client4};
}

// RFC 2131 §4.4.5, with some jitter so that a rack that booted together does not renew together.
void add_timers(Writer4& writer, Seconds lease_time, uint32_t xid) {
  if (lease_time == infinite || lease_time < 3) return;
  const auto jitter = static_cast<Seconds>(uint64_t{xid * 0x9e3779b1U} * (lease_time / 32) >> 32);
  writer.add_u32(option4::renewal_time, lease_time / 2 - jitter);
  writer.add_u32(option4::rebinding_time,
                 static_cast<Seconds>(uint64_t{lease_time} * 7 / 8) - jitter);
}

// RFC 4702 §4: we update no DNS, and say so in the client's encoding.
[[gnu::cold, gnu::noinline]] void add_fqdn(Writer4& writer, Bytes asked) {
  constexpr uint8_t server_updates = 0x01, overridden = 0x02, encoding = 0x04, no_updates = 0x08;
  std::array<uint8_t, 3 + 255> value;
  if (asked.size() < 3 || asked.size() > value.size()) return;
  std::ranges::copy(asked, value.begin());
  value[0] =
      (asked[0] & encoding) | no_updates | ((asked[0] & server_updates) != 0 ? overridden : 0);
  value[1] = value[2] = 255;
  writer.add(option4::fqdn, Bytes(value).first(asked.size()));
}

// RFC 2131 §4.3.1, RFC 2132 §9.8: what the client asks for, once each, in its order.
void add_configured(Writer4& writer, const Request& request, OptionLayers& layers) {
  const auto send = [&](unsigned code) {
    if (!layers.has(code)) return false;
    layers.discard(code);
    const std::optional<Bytes> value = layers.find(static_cast<uint16_t>(code));
    return value && writer.add(static_cast<uint8_t>(code), *value);
  };
  const Bytes asked = request.v4.option(option4::parameter_list);
  send(option4::subnet_mask);  // RFC 2132 §3.3: before the routers
  // RFC 3442: classless routes take the place of these two.
  if (layers.has(option4::classless_routes) && request.v4.asks_for(option4::classless_routes) &&
      send(option4::classless_routes)) {
    layers.discard(option4::routers);
    layers.discard(option4::static_routes);
  }
  layers.for_each_among(asked, send);
  layers.for_each_code(!asked.empty(), send);
}

void add_configuration(Writer4& writer, const Request& request, const Answer4& answer) {
  OptionLayers layers = answer.is_proxy ? OptionLayers() : OptionLayers(request, answer.place);
  // Firmware reads neither overloaded fields nor split options.
  if (request.client.boot) {
    add_boot4(writer, request, answer, layers);
  } else {
    writer.allow_overload();
  }
  if (answer.address && answer.type != Type4::bootp)
    add_timers(writer, answer.lease_time, request.v4.xid());
  add_configured(writer, request, layers);
  if (answer.address && request.v4.has(option4::fqdn))
    add_fqdn(writer, request.v4.option(option4::fqdn));
}

// RFC 2131 table 3.
void add_essentials(Writer4& writer, const Request& request, const Answer4& answer) {
  const Message4& message = request.v4;
  writer.add_u8(option4::message_type, static_cast<uint8_t>(answer.type));
  writer.add_u32(option4::server_id, server_id_for(request, *answer.place.subnet).as_v4());
  if (answer.address) writer.add_u32(option4::lease_time, answer.lease_time);
  if (message.has(option4::client_id)) {
    writer.add(option4::client_id, message.option(option4::client_id));  // RFC 6842 §3
  }
  if (answer.rapid_commit) writer.add(option4::rapid_commit, {});
  if (answer.type != Type4::nak && message.has(option4::subnet_selection) &&
      request.subnet->subnet_selection) {
    writer.add(option4::subnet_selection,
               message.option(option4::subnet_selection));  // RFC 3011 §2
  }
}

}  // namespace

Address own_address_for(const Request& request, const Subnet& subnet) {
  if (subnet.server_id) return subnet.server_id;
  if (request.unicast) return request.datagram.to.address;
  return subnet.own_address ? subnet.own_address : request.attachment->address4;
}

Address server_id_for(const Request& request, const Subnet& subnet) {
  const Address override = request.v4.relay().server_id_override;  // RFC 5107 §4
  return override ? override : own_address_for(request, subnet);
}

[[gnu::flatten, gnu::noinline]] Verdict write_reply4(const Request& request, const Answer4& answer,
                                                     uint8_t* out) {
  const Message4& message = request.v4;
  const Interface& interface = request.attachment->interface;
  Writer4 writer(out + payload_offset(Family::v4, interface.vlan), size_limit(request), message);
  if (answer.type != Type4::bootp) add_essentials(writer, request, answer);
  if (answer.type == Type4::nak) {
    writer.add(option4::message, bytes_of(answer.refusal));
    if (message.giaddr()) writer.set_broadcast();  // RFC 2131 §4.3.2
  } else {
    if (answer.is_proxy && answer.type == Type4::offer && message.giaddr()) writer.set_broadcast();
    if (answer.type != Type4::offer) writer.set_address(bootp::ciaddr, message.ciaddr());
    writer.set_address(bootp::yiaddr, answer.address);
    add_configuration(writer, request, answer);
  }
  const Envelope envelope{
      {own_address_for(request, *answer.place.subnet), interface.mac, request.datagram.to.port},
      destination(request, answer),
      interface.vlan,
      interface.checksum_offload};
  Verdict verdict;
  verdict.frame_size = static_cast<uint16_t>(seal_datagram(out, envelope, writer.finish()));
  verdict.reply_type = static_cast<uint8_t>(answer.type);
  verdict.omits_relay_information = writer.omits_relay_information();
  return verdict;
}

}  // namespace leasehold
