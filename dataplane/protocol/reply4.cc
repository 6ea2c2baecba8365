#include "dataplane/protocol/reply4.h"

#include "dataplane/wire/dhcp4_writer.h"

namespace leasehold {
namespace {

// RFC 2131 §4.1. A routed reply goes back through the neighbour that the request came from.
Target destination(const Request& request, const Answer4& answer) {
  const Message4& message = request.v4;
  const Headers& sender = request.headers;
  const Type4 type = answer.form.outcome.type;
  // UEFI asks port 4011 from port 4011, and iPXE from 68.
  if (request.to_port() == udp_port::boot_service && sender.from4().as_v4() != 0) [[unlikely]]
    return {sender.from4(), sender.from_mac(), sender.from_port()};
  // RFC 1542 §5.4: BOOTP tries ciaddr before giaddr.
  if (request.origin.low() != 0 && !(type == Type4::bootp && message.usable_ciaddr())) [[likely]] {
    return {request.origin, sender.from_mac(),
            message.relay().source_port ? sender.from_port() : udp_port::server4};
  }
  if (type != Type4::nak) {
    // A client that is given an address cannot be reached at one of another subnet.
    const Address own = message.usable_ciaddr();
    if (own && (!answer.form.outcome.gives_address || own == answer.grant.leased.address ||
                answer.grant.place.subnet->range.contains(own)))
      return {own, sender.from_mac(), udp_port::client4};
    if (answer.form.outcome.gives_address && request.client.mac && !message.wants_broadcast())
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

// On port 4011 of a subnet that gives addresses, the client has its options already.
bool has_options(const Request& request, const Outcome4& outcome) {
  if (outcome.gives_address) [[likely]]
    return true;
  return outcome.type != Type4::nak && (!outcome.is_proxy || request.subnet->policy.proxy);
}

[[gnu::noinline]] const ReplyTemplate& new_template(const Request& request, const Place& place,
                                                    const Form4& form, uint8_t address_size,
                                                    ReplyWriter& writer) {
  return writer.write_template(
      writer.templates4, form, request.to_port(), [&](TemplateDraft& draft) {
        return write_template4(
            draft, form, request.v4, request.layout->boot,
            TextForm::of(request.client.host, address_size),
            has_options(request, form.outcome) ? OptionLayers(request, place) : OptionLayers());
      });
}

[[gnu::noinline]] const ReplyTemplate& with_texts(const ReplyTemplate& first,
                                                  const Request& request, Answer4& answer,
                                                  ReplyWriter& writer) {
  const Address address =
      answer.form.outcome.gives_address ? answer.grant.leased.address : request.v4.usable_ciaddr();
  return writer.with_texts(first, writer.templates4, answer.form, request.client, address,
                           answer.sources, [&](const Form4& form, uint8_t size) -> auto& {
                             return new_template(request, answer.grant.place, form, size, writer);
                           });
}

}  // namespace

uint32_t own_address_for(const Request& request, const Subnet& subnet) {
  if (const uint32_t configured = subnet.policy.server_id.as_v4()) return configured;
  if (request.unicast) return request.headers.to4().as_v4();
  return (subnet.own_address ? subnet.own_address : request.attachment->address4).as_v4();
}

void name_server(const Request& request, const Subnet& subnet, Answer4& answer) {
  answer.server_id = answer.own_address = own_address_for(request, subnet);
  if (const Address override = request.v4.server_id_override()) [[unlikely]]
    answer.server_id = override.as_v4();  // RFC 5107 §4
}

void find_form(const Request& request, Answer4& answer) {
  const Place& place = answer.grant.place;
  if (place.subnet != request.subnet) [[unlikely]]
    name_server(request, *place.subnet, answer);
  answer.boot_server = find_common_form(request, place, has_options(request, answer.form.outcome),
                                        Family::v4, answer.form.common, answer.sources)
                           .as_v4();
}

Written write_reply(const Request& request, Answer4& answer, const Snapshot& /*snapshot*/,
                    ReplyWriter& writer, uint8_t* frame) {
  const ReplyTemplate* reply = writer.templates4.find(answer.form, answer.home);
  if (reply == nullptr) [[unlikely]]
    reply = &new_template(request, answer.grant.place, answer.form, TextForm::unknown_size, writer);
  if (reply->reads_texts()) {
    writer.write_mac(request.client, answer.sources);
    if (reply->reads_name_or_address()) [[unlikely]]
      reply = &with_texts(*reply, request, answer, writer);
  }

  uint8_t* const payload = ReplyWriter::fill(*reply, request, Family::v4, answer.sources, frame);
  Message4 message = request.v4;
  const Outcome4& outcome = answer.form.outcome;
  store_be32(payload + reply->mark(Variable4::own_address), answer.own_address);
  store_be32(payload + reply->mark(Variable4::boot_server), answer.boot_server);
  store_be32(payload + reply->mark(Variable4::server_id), answer.server_id);
  set_times(*reply, payload, answer.lease_time, message.xid());
  copy_fixed_fields(payload, message);
  if (outcome.type != Type4::offer && outcome.type != Type4::nak)
    std::memcpy(payload + bootp::ciaddr, message.header() + bootp::ciaddr, 4);
  if (outcome.gives_address) [[likely]] {
    store_be32(payload + bootp::yiaddr, answer.grant.leased.address.as_v4());
  } else if (outcome.type != Type4::ack && message.giaddr()) {
    payload[bootp::flags] |= bootp::broadcast_flag;  // RFC 2131 §4.3.2
  }
  const Interface& interface = request.attachment->interface;
  address_headers(Family::v4, payload, {Address::v4(answer.own_address), &interface.mac},
                  destination(request, answer), interface.vlan);
  return {payload, reply->size, reply->omits_relay_information};
}

}  // namespace leasehold
