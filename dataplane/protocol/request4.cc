#include "dataplane/protocol/request.h"

namespace leasehold {
namespace {

// A host that routes also sees unicasts on their way to other servers.
[[gnu::noinline]] Drop check_other_destination(Request& request) {
  const Address to = request.headers.to4();
  request.unicast = to != limited_broadcast && request.topology->is_own(to);
  const bool broadcast = to == limited_broadcast || *request.headers.to_mac() == broadcast_mac;
  return request.unicast || broadcast ? Drop::none : Drop::not_for_us;
}

const Subnet* selected_subnet(const Request& request, const Subnet& likely) {
  const Topology& topology = *request.topology;
  const Message4& message = request.v4;
  // RFC 3527 §3: the relay's link selection outranks option 118 and giaddr.
  if (const Address selected = message.link_selection()) return topology.subnet_at(selected);
  const Subnet* origin = find_subnet4(request, likely);
  if (!message.has(option4::subnet_selection)) return origin;
  const Subnet* selected = topology.subnet_at(message.address_option(option4::subnet_selection));
  if (selected != nullptr && selected->policy.subnet_selection) return selected;
  if (origin == nullptr || !origin->policy.subnet_selection) return origin;
  // RFC 3011 §2: where the option is honoured, the answer is from the selected link or not at all.
  return selected != nullptr && selected->link == origin->link ? origin : nullptr;
}

// RFC 4390 §2.1: an InfiniBand chaddr means nothing.
[[gnu::noinline]] Drop identify_without_mac(Message4 message, Client& client) {
  const Bytes chaddr = message.htype() == bootp::infiniband ? Bytes() : message.chaddr();
  if (client.identifier.empty()) {
    if (std::ranges::count(chaddr, 0) == std::ssize(chaddr)) return Drop::no_identity;
    client.identifier = chaddr;
  }
  client.set_identity(0, true);
  client.id = digest(client.identifier);
  return Drop::none;
}

Drop identify(Message4 message, Client& client) {
  Bytes identifier = client.identifier = client.layout->identifier.in(message.header());
  const uint64_t mac = mac_bits_at(message.header() + bootp::chaddr);
  if (mac == 0 || !client.layout->has_mac) [[unlikely]]
    return identify_without_mac(message, client);
  client.id = digest(identifier);
  client.set_identity(mac, false);
  return Drop::none;
}

}  // namespace

Drop read_request4(Request& request) {
  const RequestLayout& layout = *request.layout;
  request.unicast = true;
  if (request.headers.to4().low() != request.attachment->address4.low()) [[unlikely]] {
    if (const Drop drop = check_other_destination(request); failed(drop)) return drop;
  }
  if (failed(layout.fault)) return layout.fault;
  Message4 message(request.headers.payload(), layout.v4);
  request.v4 = message;
  Client& client = request.client;
  if (const uint32_t relay = load_be32(message.header() + bootp::giaddr)) [[likely]] {
    if (!is_host_address(relay)) [[unlikely]]
      return Drop::bad_relay;
    request.origin = Address::v4(relay);
    client.relay = {message.header() + bootp::giaddr, 4};
  } else {
    request.origin = {};
    client.relay = {};
  }
  if (const Address own = message.usable_ciaddr()) {
    request.subject = own;
  } else {
    request.subject = message.address_option(option4::requested_address);
  }
  if (failed(layout.refusal)) return layout.refusal;
  client.message = message.header();
  client.layout = &layout.client;
  client.boot = layout.boot;
  return identify(message, client);
}

const Subnet* find_subnet4(const Request& request, const Subnet& likely) {
  const Topology& topology = *request.topology;
  const Message4& message = request.v4;
  if (request.origin.low() != 0) [[likely]]
    return likely.range.contains(request.origin) ? &likely : topology.subnet_at(request.origin);
  // RFC 2131 §4.3.2: a renewal is routed past the relay, so only ciaddr tells its link.
  if (message.usable_ciaddr() && request.unicast && message.type() != Type4::discover) {
    return likely.range.contains(request.subject) ? &likely
                                                  : &topology.subnet_or_stray(request.subject);
  }
  const Link* link = request.attachment->link;
  return link != nullptr && !link->subnets(Family::v4).empty() ? link->subnets(Family::v4)[0]
                                                               : nullptr;
}

[[gnu::flatten, gnu::noinline]] Drop select_link4(Request& request, const Subnet& likely) {
  if (const Drop drop = set_subnet(request, selected_subnet(request, likely)); failed(drop))
    return drop;
  // A NAK would end the lease early.
  const bool stranded = request.v4.type() == Type4::request &&
                        request.topology->is_stranded(request.v4.ciaddr(), *request.link);
  return stranded ? Drop::link_was_split : Drop::none;
}

}  // namespace leasehold
