#include "dataplane/protocol/reply4.h"

#include "dataplane/protocol/template4.h"
#include "dataplane/wire/dhcp4_writer.h"

namespace leasehold {
namespace {

// RFC 2131 §4.1. A routed reply goes back through the neighbour that the request came from.
Target destination(const Request& request, const Answer4& answer) {
  const Message4& message = request.v4;
  const Headers& sender = request.headers;
  const Type4 type = answer.outcome.type;
  // UEFI asks port 4011 from port 4011, and iPXE from 68.
  if (request.to_port() == udp_port::boot_service && sender.from4().as_v4() != 0) [[unlikely]]
    return {sender.from4(), sender.from_mac(), sender.from_port()};
  // RFC 1542 §5.4: BOOTP tries ciaddr before giaddr.
  if (message.giaddr() && !(type == Type4::bootp && message.ciaddr())) [[likely]] {
    return {message.giaddr(), sender.from_mac(),
            message.relay().source_port ? sender.from_port() : udp_port::server4};
  }
  if (type != Type4::nak) {
    if (message.ciaddr()) return {message.ciaddr(), sender.from_mac(), udp_port::client4};
    if (answer.outcome.gives_address && request.client.mac && !message.wants_broadcast())
      return {answer.grant.leased.address, &request.client.mac, udp_port::client4};
  }
  return {limited_broadcast, &broadcast_mac, udp_port::client4};
}

// RFC 2131 §4.4.5, with some jitter so that a rack that booted together does not renew together.
void set_times(const ReplyTemplate& reply, uint8_t* payload, Seconds lease_time, uint32_t xid) {
  const auto jitter = static_cast<Seconds>(uint64_t{xid * 0x9e3779b1U} * (lease_time / 32) >> 32);
  store_be32(payload + reply.mark(Variable4::lease_time), lease_time);
  store_be32(payload + reply.mark(Variable4::renewal_time), lease_time / 2 - jitter);
  store_be32(payload + reply.mark(Variable4::rebinding_time),
             static_cast<Seconds>(uint64_t{lease_time} * 7 / 8) - jitter);
}

bool has_options(const Outcome4& outcome) {
  return outcome.type != Type4::nak && !outcome.is_proxy;
}

OptionLayers layers_for(const Request& request, const Answer4& answer) {
  return has_options(answer.outcome) ? OptionLayers(request, answer.grant.place) : OptionLayers();
}

[[gnu::cold, gnu::noinline]] void take_tagged_next_server(const Request& request, Answer4& answer) {
  const std::optional<Value> given = layers_for(request, answer).find(TaggedRule::next_server);
  if (given && given->size() == 4)
    answer.next_server = load_be32(given->bytes(answer.sources).data());
}

Form4 form_of(const Request& request, Answer4& answer) {
  const Place& place = answer.grant.place;
  answer.next_server = answer.own_address = own_address_for(request, *place.subnet);
  Form4 form{begin_form(request, answer.sources), answer.outcome, request.subnet->subnet_selection};
  if (has_options(answer.outcome)) [[likely]]
    form.common.option_layouts = locate_layers(request, place, Family::v4, answer.sources);
  if (request.client.boot) {
    const BootServer* server =
        add_boot(request, *place.subnet, Family::v4, form.common, answer.sources);
    if (form.common.boot.server_size != 0) answer.next_server = server->address().as_v4();
    if (request.tagged != nullptr) [[unlikely]]
      take_tagged_next_server(request, answer);
  }
  return form;
}

[[gnu::noinline]] const ReplyTemplate& new_template(const Request& request, Answer4& answer,
                                                    ReplyWriter& writer) {
  const Form4 form = form_of(request, answer);
  return writer.write_template(writer.templates4, form, [&](TemplateDraft& draft) {
    return write_template4(draft, form, request.v4, request.layout->boot.loader,
                           layers_for(request, answer));
  });
}

}  // namespace

uint32_t own_address_for(const Request& request, const Subnet& subnet) {
  if (const uint32_t configured = subnet.server_id.as_v4()) return configured;
  if (request.unicast) return request.headers.to4().as_v4();
  return (subnet.own_address ? subnet.own_address : request.attachment->address4).as_v4();
}

uint32_t server_id_for(const Request& request, uint32_t own_address) {
  const Address override = request.v4.server_id_override();  // RFC 5107 §4
  return override ? override.as_v4() : own_address;
}

void find_form(const Request& request, Answer4& answer, const ReplyWriter& writer) {
  writer.templates4.begin(answer.lookup, form_of(request, answer).key());
}

Written write_reply(const Request& request, Answer4& answer, const Snapshot& /*snapshot*/,
                    ReplyWriter& writer, uint8_t* frame) {
  const ReplyTemplate* reply = writer.templates4.find(answer.lookup);
  const bool is_remembered = reply != nullptr;
  if (!is_remembered) [[unlikely]]
    reply = &new_template(request, answer, writer);

  const Message4& message = request.v4;
  const uint32_t own_address = answer.own_address;
  const Interface& interface = request.attachment->interface;
  uint8_t* const payload = frame + payload_offset(Family::v4, interface.vlan);
  writer.fill(*reply, request, answer.sources, payload);
  store_be32(payload + reply->mark(Variable4::next_server), answer.next_server);
  store_be32(payload + reply->mark(Variable4::server_id), server_id_for(request, own_address));
  set_times(*reply, payload, answer.lease_time, message.xid());
  copy_fixed_fields(payload, message);
  if (answer.outcome.type != Type4::offer && answer.outcome.type != Type4::nak)
    std::memcpy(payload + bootp::ciaddr, message.header() + bootp::ciaddr, 4);
  if (answer.outcome.gives_address) [[likely]] {
    store_be32(payload + bootp::yiaddr, answer.grant.leased.address.as_v4());
  } else if (answer.outcome.type != Type4::ack && message.giaddr()) {
    payload[bootp::flags] |= bootp::broadcast_flag;  // RFC 2131 §4.3.2
  }
  const Target from{Address::v4(own_address), &interface.mac, request.to_port()};
  return {write_headers4(payload, reply->size, from, destination(request, answer), interface.vlan),
          reply->omits_relay_information, is_remembered};
}

}  // namespace leasehold
