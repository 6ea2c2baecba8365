#include <ranges>

#include "dataplane/protocol/boot.h"

namespace leasehold {
namespace {

constexpr Address all_relays_and_servers(Uint128{0xff02} << 112 | 0x10002);
constexpr Address all_servers(Uint128{0xff05} << 112 | 0x10003);
constexpr uint16_t hardware_ethernet = 1;

// RFC 8415 §16.
Drop check_message(const Message6& message, Bytes own_duid) {
  const bool names_server = !message.server_id().empty();
  const bool names_other = names_server && !equal(message.server_id(), own_duid);
  switch (message.type()) {
    case Type6::solicit:
    case Type6::confirm:
    case Type6::rebind:
      if (message.client_id().empty()) return Drop::no_identity;
      return names_server ? Drop::unexpected_server_id : Drop::none;
    case Type6::request:
    case Type6::renew:
    case Type6::release:
    case Type6::decline:
      if (message.client_id().empty()) return Drop::no_identity;
      if (!names_server) return Drop::missing_server_id;
      return names_other ? Drop::other_server : Drop::none;
    case Type6::information_request:
      if (!message.ias().empty()) return Drop::unexpected_ia;
      return names_other ? Drop::other_server : Drop::none;
    case Type6::leasequery: return names_other ? Drop::other_server : Drop::leasequery;
    case Type6::leasequery_reply:
    case Type6::advertise:
    case Type6::reply:
    case Type6::reconfigure: return Drop::not_a_request;
    default: return Drop::unknown_message_type;
  }
}

// Not the subnet that delegates a prefix: the prefix numbers links behind its holder.
const Subnet* subnet_on_wire(const Topology& topology, Address address) {
  const Subnet* subnet = address.is_v4() ? nullptr : topology.subnet_at(address);
  return subnet != nullptr && subnet->range.contains(address) ? subnet : nullptr;
}

// RFC 8415 §13.1: the link-address nearest the client that says anything.
void find_origin(Request& request) {
  request.origin = {};
  request.client.relay = {};
  for (const RelayLayer& layer : std::views::reverse(request.v6.relays())) {
    const Address address = Address::v6(layer.link_address().data());
    if (!address || address.is_link_local()) continue;
    request.origin = address;
    request.client.relay = layer.link_address();
    return;
  }
}

// RFC 4291 appendix A.
Mac mac_in_eui64(Address address) {
  std::array<uint8_t, 8> id;
  store_be64(id.data(), address.low());
  if (id[3] != 0xff || id[4] != 0xfe) return {};
  return {{static_cast<uint8_t>(id[0] ^ 0x02), id[1], id[2], id[5], id[6], id[7]}};
}

// RFC 8415 §11.2 (DUID-LLT) and §11.4 (DUID-LL).
Mac mac_in_duid(Bytes duid) {
  const bool llt = duid.size() == 14 && load_be16(duid.data()) == 1;
  const bool ll = duid.size() == 10 && load_be16(duid.data()) == 3;
  if ((!llt && !ll) || load_be16(&duid[2]) != hardware_ethernet) return {};
  return Mac::from(duid.last(sizeof(Mac)).data());
}

// Each boot stage invents its own DUID, so the machine is its MAC, from the best witness there is.
Mac mac_of(const Request& request) {
  if (request.v6.relays().empty()) return request.datagram.from.mac;
  const RelayLayer& nearest = request.v6.relays().back();
  const Bytes reported = nearest.client_link_layer;  // RFC 6939 §4
  if (reported.size() == 2 + sizeof(Mac) && load_be16(reported.data()) == hardware_ethernet) {
    const Mac mac = Mac::from(&reported[2]);
    if (mac && !mac.is_multicast()) return mac;
  }
  if (const Mac mac = mac_in_eui64(nearest.peer_address())) return mac;
  return mac_in_duid(request.v6.client_id());
}

// Any Reply from this link would withdraw the lease, and so end it early.
bool renews_stranded_lease(const Topology& topology, const Request& request) {
  const Type6 type = request.v6.type();
  if (topology.stranded.empty() || (type != Type6::renew && type != Type6::rebind)) return false;
  bool stranded = false;
  for (const Ia& ia : request.v6.ias()) {
    ia.for_each_listed(
        [&](Prefix listed) { stranded |= topology.is_stranded(listed.address, *request.link); });
  }
  return stranded;
}

void identify6(Request& request) {
  const Message6& message = request.v6;
  Client& client = request.client;
  client.mac = mac_of(request);
  client.identifier = message.client_id();
  client.id = digest(client.identifier);
  client.keyed_by_id = !client.mac;
  // RFC 4704 §4: flags, then the name.
  client.hostname =
      message.fqdn().empty() ? Bytes() : dotted_name(message.fqdn().subspan(1), request.name);
  // RFC 8415 §21.16: an enterprise number, then items with a length each. The first is the class.
  const Bytes vendor = message.vendor_class();
  const bool has_item = vendor.size() >= 6 && load_be16(&vendor[4]) <= vendor.size() - 6;
  client.vendor_class = has_item ? vendor.subspan(6, load_be16(&vendor[4])) : Bytes();
  client.boot = read_boot_client6(request);
  client.circuit_id = client.remote_id = {};
  if (message.relays().empty()) return;
  const RelayLayer& nearest = message.relays().back();
  client.circuit_id = nearest.interface_id;
  // RFC 4649 §3: an enterprise number, then the id.
  if (nearest.remote_id.size() > 4) client.remote_id = nearest.remote_id.subspan(4);
}

}  // namespace

Drop parse_request6(Request& request, Bytes server_duid) {
  Message6& message = request.v6;
  const Address to = request.datagram.to.address;
  request.unicast = to != all_relays_and_servers && to != all_servers;
  if (request.unicast && to != request.attachment->address6 && !request.topology->is_own(to)) {
    return Drop::not_for_us;
  }
  if (const Drop drop = message.parse(request.datagram.payload); drop != Drop::none) return drop;
  find_origin(request);
  request.subject = {};
  if (!message.ias().empty()) {
    message.ias()[0].for_each_listed([&](Prefix listed) { request.subject = listed.address; });
  }
  identify6(request);  // before the checks, so that a trace can tell whose message fails them
  if (const Drop drop = check_message(message, server_duid); drop != Drop::none) return drop;
  // RFC 9915 §16.
  return request.unicast && message.relays().empty() ? Drop::client_unicast : Drop::none;
}

const Subnet* find_subnet6(const Request& request) {
  const Topology& topology = *request.topology;
  if (request.origin) return request.origin.is_v4() ? nullptr : topology.subnet_at(request.origin);
  const Link* link = request.attachment->link;
  // Our interface says nothing of the clients of a relay that is not on its wire.
  const Address sender = request.datagram.from.address;
  if (!request.v6.relays().empty() && !sender.is_link_local()) {
    const Subnet* senders = subnet_on_wire(topology, sender);
    if (senders == nullptr || senders->link != link) return nullptr;
  }
  return link != nullptr && !link->subnets(Family::v6).empty() ? link->subnets(Family::v6)[0]
                                                               : nullptr;
}

// A relay inside a delegated prefix is on another wire than the subnet that delegates it.
Drop check_link6(const Request& request) {
  if (request.origin && !request.subnet->range.contains(request.origin)) return Drop::unknown_link;
  return renews_stranded_lease(*request.topology, request) ? Drop::link_was_split : Drop::none;
}

}  // namespace leasehold
