#include "dataplane/protocol/boot.h"

namespace leasehold {
namespace {

bool is_host_address(Address address) {
  const uint32_t first_octet = address.as_v4() >> 24;
  return first_octet != 0 && first_octet != 127 && first_octet < 224;
}

Drop check_message(const Message4& message) {
  if (message.op() != bootp::request) return Drop::not_a_request;
  if (message.giaddr() && !is_host_address(message.giaddr())) return Drop::bad_relay;
  if (message.ciaddr() && !is_host_address(message.ciaddr())) return Drop::bad_request_state;
  switch (message.type()) {
    case Type4::bootp:
    case Type4::discover:
    case Type4::request:
    case Type4::decline:
    case Type4::release:
    case Type4::inform: return Drop::none;
    case Type4::offer:
    case Type4::ack:
    case Type4::nak:
    case Type4::lease_unassigned:
    case Type4::lease_unknown:
    case Type4::lease_active: return Drop::not_a_request;
    case Type4::leasequery: return Drop::leasequery;
  }
  return Drop::unknown_message_type;
}

// A host that routes also sees unicasts on their way to other servers.
Drop check_destination(const Topology& topology, Request& request) {
  const Endpoint& to = request.datagram.to;
  request.unicast = to.address == request.attachment->address4 ||
                    (to.address != limited_broadcast && topology.is_own(to.address));
  const bool broadcast = to.address == limited_broadcast || to.mac == broadcast_mac;
  return request.unicast || broadcast ? Drop::none : Drop::not_for_us;
}

const Subnet* subnet_of_origin(const Topology& topology, const Request& request) {
  const Message4& message = request.v4;
  if (message.giaddr()) return topology.subnet_at(message.giaddr());
  // RFC 2131 §4.3.2: a renewal is routed past the relay, so only ciaddr tells its link.
  if (message.ciaddr() && request.unicast && message.type() != Type4::discover) {
    return &topology.subnet_or_stray(message.ciaddr());
  }
  const Link* link = request.attachment->link;
  return link != nullptr && !link->subnets(Family::v4).empty() ? link->subnets(Family::v4)[0]
                                                               : nullptr;
}

// RFC 4702 §4: option 81 takes precedence over option 12.
Bytes hostname_of(Request& request) {
  constexpr uint8_t canonical_encoding = 0x04;
  const Bytes fqdn = request.v4.option(option4::fqdn);
  Bytes name;
  if (fqdn.size() > 3) {
    name = (fqdn[0] & canonical_encoding) != 0 ? dotted_name(fqdn.subspan(3), request.name)
                                               : without_trailing_nuls(fqdn.subspan(3));
  }
  return name.empty() ? request.v4.text_option(option4::hostname) : name;
}

Drop identify4(Request& request) {
  const Message4& message = request.v4;
  Client& client = request.client;
  // RFC 4390 §2.1: an InfiniBand chaddr means nothing.
  const Bytes chaddr = message.htype() == bootp::infiniband ? Bytes() : message.chaddr();
  client.mac = chaddr.size() == sizeof(Mac) ? Mac::from(chaddr.data()) : Mac();
  client.identifier = message.option(option4::client_id);
  if (!client.mac && client.identifier.empty()) {
    if (std::ranges::count(chaddr, 0) == std::ssize(chaddr)) return Drop::no_identity;
    client.identifier = chaddr;
  }
  client.id = digest(client.identifier);
  client.keyed_by_id = !client.mac;
  client.hostname = hostname_of(request);
  client.vendor_class = message.text_option(option4::vendor_class);
  client.relay = message.giaddr() ? Bytes(message.header() + bootp::giaddr, 4) : Bytes();
  client.boot = read_boot_client4(message);
  client.circuit_id = message.relay().circuit_id;
  client.remote_id = message.relay().remote_id;
  return Drop::none;
}

}  // namespace

Drop parse_request4(Request& request) {
  Message4& message = request.v4;
  if (const Drop drop = check_destination(*request.topology, request); drop != Drop::none)
    return drop;
  if (const Drop drop = message.parse(request.datagram.payload); drop != Drop::none) return drop;
  if (const Drop drop = check_message(message); drop != Drop::none) return drop;
  request.origin = message.giaddr();
  request.subject =
      message.ciaddr() ? message.ciaddr() : message.address_option(option4::requested_address);
  return identify4(request);
}

const Subnet* find_subnet4(const Request& request) {
  const Topology& topology = *request.topology;
  const Message4& message = request.v4;
  // RFC 3527 §3: the relay's link selection outranks option 118 and giaddr.
  if (message.relay().link_selection) return topology.subnet_at(message.relay().link_selection);
  const Subnet* origin = subnet_of_origin(topology, request);
  if (!message.has(option4::subnet_selection)) return origin;
  const Subnet* selected = topology.subnet_at(message.address_option(option4::subnet_selection));
  if (selected != nullptr && selected->subnet_selection) return selected;
  if (origin == nullptr || !origin->subnet_selection) return origin;
  // RFC 3011 §2: where the option is honoured, the answer is from the selected link or not at all.
  return selected != nullptr && selected->link == origin->link ? origin : nullptr;
}

// A NAK would end the lease early.
Drop check_link4(const Request& request) {
  const Topology& topology = *request.topology;
  const bool stranded = !topology.stranded.empty() && request.v4.type() == Type4::request &&
                        topology.is_stranded(request.v4.ciaddr(), *request.link);
  return stranded ? Drop::link_was_split : Drop::none;
}

}  // namespace leasehold
