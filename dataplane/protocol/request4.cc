#include "dataplane/protocol/request.h"

namespace leasehold {
namespace {

bool is_host_address(Address address) {
  const uint32_t first_octet = address.as_v4() >> 24;
  return first_octet != 0 && first_octet != 127 && first_octet < 224;
}

// A host that routes also sees unicasts on their way to other servers.
Drop check_destination(Request& request) {
  const Address to = request.headers.to4();
  request.unicast = true;
  if (to == request.attachment->address4) [[likely]]
    return Drop::none;
  request.unicast = to != limited_broadcast && request.topology->is_own(to);
  const bool broadcast = to == limited_broadcast || *request.headers.to_mac() == broadcast_mac;
  return request.unicast || broadcast ? Drop::none : Drop::not_for_us;
}

const Subnet* subnet_of_origin(const Topology& topology, const Request& request) {
  const Message4& message = request.v4;
  if (message.giaddr()) [[likely]]
    return topology.subnet_at(message.giaddr(), Family::v4);
  // RFC 2131 §4.3.2: a renewal is routed past the relay, so only ciaddr tells its link.
  if (message.ciaddr() && request.unicast && message.type() != Type4::discover) {
    return &topology.subnet_or_stray(message.ciaddr());
  }
  const Link* link = request.attachment->link;
  return link != nullptr && !link->subnets(Family::v4).empty() ? link->subnets(Family::v4)[0]
                                                               : nullptr;
}

Drop identify(const Message4& message, Client& client) {
  // RFC 4390 §2.1: an InfiniBand chaddr means nothing.
  const Bytes chaddr = message.htype() == bootp::infiniband ? Bytes() : message.chaddr();
  const uint64_t mac = chaddr.size() == sizeof(Mac) ? mac_bits_at(chaddr.data()) : 0;
  Bytes identifier = message.option(option4::client_id);
  if (mac == 0 && identifier.empty()) [[unlikely]] {
    if (std::ranges::count(chaddr, 0) == std::ssize(chaddr)) return Drop::no_identity;
    identifier = chaddr;
  }
  client.set_identity(mac, mac == 0);
  client.identifier = identifier;
  client.id = digest(identifier);
  return Drop::none;
}

}  // namespace

Drop read_request4(Request& request) {
  const RequestLayout& layout = *request.layout;
  if (const Drop drop = check_destination(request); failed(drop)) return drop;
  if (failed(layout.fault)) return layout.fault;
  const Message4 message = request.v4 = {request.headers.payload(), layout.v4};
  const Address relay = message.giaddr();
  const Address own = message.ciaddr();
  if (relay && !is_host_address(relay)) [[unlikely]]
    return Drop::bad_relay;
  if (own && !is_host_address(own)) [[unlikely]]
    return Drop::bad_request_state;
  if (failed(layout.refusal)) return layout.refusal;
  request.origin = relay;
  request.subject = own ? own : message.address_option(option4::requested_address);
  Client& client = request.client;
  client.relay = {message.header() + bootp::giaddr, relay ? size_t{4} : 0};
  client.message = message.header();
  client.layout = &layout.client;
  client.boot = layout.boot;
  return identify(message, client);
}

const Subnet* find_subnet4(const Request& request) {
  const Topology& topology = *request.topology;
  const Message4& message = request.v4;
  // RFC 3527 §3: the relay's link selection outranks option 118 and giaddr.
  if (const Address selected = message.link_selection()) [[unlikely]]
    return topology.subnet_at(selected);
  const Subnet* origin = subnet_of_origin(topology, request);
  if (!message.has(option4::subnet_selection)) [[likely]]
    return origin;
  const Subnet* selected = topology.subnet_at(message.address_option(option4::subnet_selection));
  if (selected != nullptr && selected->subnet_selection) return selected;
  if (origin == nullptr || !origin->subnet_selection) return origin;
  // RFC 3011 §2: where the option is honoured, the answer is from the selected link or not at all.
  return selected != nullptr && selected->link == origin->link ? origin : nullptr;
}

// A NAK would end the lease early.
Drop check_link4(const Request& request) {
  const Topology& topology = *request.topology;
  if (topology.stranded.empty()) [[likely]]
    return Drop::none;
  const bool stranded = request.v4.type() == Type4::request &&
                        topology.is_stranded(request.v4.ciaddr(), *request.link);
  return stranded ? Drop::link_was_split : Drop::none;
}

}  // namespace leasehold
