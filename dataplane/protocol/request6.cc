#include <ranges>

#include "dataplane/protocol/request.h"

namespace leasehold {
namespace {

constexpr Address all_relays_and_servers(Uint128{0xff02} << 112 | 0x10002);
constexpr Address all_servers(Uint128{0xff05} << 112 | 0x10003);

// Not the subnet that delegates a prefix: the prefix numbers links behind its holder.
[[gnu::noinline]] const Subnet* subnet_on_wire(const Topology& topology, Address address) {
  const Subnet* subnet = address.is_v4() ? nullptr : topology.subnet_at(address);
  return subnet != nullptr && subnet->range.contains(address) ? subnet : nullptr;
}

bool take_origin(Request& request, Message6 message, const RelayLayer& layer) {
  const uint8_t* const wire = message.payload() + layer.offset + RelayLayer::link_address_offset;
  Address address = Address::v6(wire);
  if (!address || address.is_link_local()) [[unlikely]]
    return false;
  request.origin = address;
  request.client.relay = {wire, 16};
  return true;
}

// RFC 8415 §13.1: the link-address nearest the client that says anything.
[[gnu::noinline]] void search_origin(Request& request) {
  request.origin = {};
  request.client.relay = {};
  for (const RelayLayer& layer : std::views::reverse(request.v6.relays())) {
    if (take_origin(request, request.v6, layer)) return;
  }
}

// RFC 6221 §5.3.1: a lightweight relay has no link-address, and names the link by an Interface-Id.
const Subnet* subnet_by_interface_id(const Request& request) {
  for (const RelayLayer& layer : std::views::reverse(request.v6.relays())) {
    if (request.origin && request.v6.address_at(layer.link_address()) == request.origin) break;
    if (const Subnet* subnet = request.topology->subnet_named(request.v6.at(layer.interface_id)))
      return subnet;
  }
  return nullptr;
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

[[gnu::noinline]] uint64_t unreported_mac(const Request& request) {
  const Message6& message = request.v6;
  if (message.relays().empty()) return request.headers.from_mac()->bits();
  const Address peer = message.address_at(message.layout().nearest.peer_address());
  if (const Mac mac = mac_in_eui64(peer)) return mac.bits();
  return mac_in_duid(message.client_id()).bits();
}

// Any Reply from this link would withdraw the lease, and so end it early.
[[gnu::noinline]] bool renews_stranded_lease(const Topology& topology, const Request& request) {
  const Type6 type = request.v6.type();
  if (type != Type6::renew && type != Type6::rebind) return false;
  bool stranded = false;
  for (const Ia& ia : request.v6.ias()) {
    request.v6.for_each_listed(ia, [&](Prefix listed) {
      stranded |= topology.is_stranded(listed.address, *request.link);
    });
  }
  return stranded;
}

// Each boot stage invents its own DUID, so the machine is its MAC, from the best witness there is.
void identify6(Request& request, Message6 message) {
  const RequestLayout& layout = *request.layout;
  Client& client = request.client;
  client.message = message.payload();
  client.layout = &layout.client;
  client.boot = layout.boot;
  client.identifier = layout.client.identifier.in(message.payload());
  client.id = digest(client.identifier);
  const uint16_t reported = message.layout().nearest.client_mac.offset;
  uint64_t mac = reported != 0 ? mac_bits_at(message.payload() + reported) : 0;
  const bool is_multicast = (mac & 1) != 0;
  if (mac != 0 && !is_multicast) [[likely]]
    return client.set_identity(mac, false);
  mac = unreported_mac(request);
  client.set_identity(mac, mac == 0);
}

// The last that the first IA lists.
Address subject_of(Message6 message) {
  if (message.layout().listed_count == 0) return {};
  const Ia& ia = message.layout().ias[0];
  for (size_t place = ia.end_of_listed; place-- != 0;) {
    if (Address listed = message.listed(ia, place).address) [[likely]]
      return listed;
  }
  return {};
}

}  // namespace

Drop read_request6(Request& request) {
  const RequestLayout& layout = *request.layout;
  Address to = request.headers.to6();
  request.unicast = true;
  if (to != request.attachment->address6) [[unlikely]] {
    request.unicast = to != all_relays_and_servers && to != all_servers;
    if (request.unicast && !request.topology->is_own(to)) return Drop::not_for_us;
  }
  if (failed(layout.fault)) return layout.fault;
  Message6 message(request.headers.payload(), layout.v6);
  request.v6 = message;
  const bool is_relayed = layout.v6.relay_count != 0;
  if (!is_relayed || !take_origin(request, message, layout.v6.nearest)) [[unlikely]]
    search_origin(request);
  request.subject = subject_of(message);
  identify6(request,
            message);  // before the checks, so that a trace can tell whose message fails them
  if (failed(layout.refusal)) return layout.refusal;
  // RFC 9915 §16.
  return !is_relayed && request.unicast ? Drop::client_unicast : Drop::none;
}

// A relay inside a delegated prefix is on another wire than the subnet that delegates it.
const Subnet* find_subnet6(const Request& request, const Subnet& likely) {
  const Topology& topology = *request.topology;
  if (request.origin) [[likely]]
    return likely.range.contains(request.origin) ? &likely
                                                 : subnet_on_wire(topology, request.origin);
  const Link* link = request.attachment->link;
  // Our interface says nothing of the clients of a relay that is not on its wire.
  const Address sender = request.headers.from6();
  if (!request.v6.relays().empty() && !sender.is_link_local()) {
    const Subnet* senders = subnet_on_wire(topology, sender);
    if (senders == nullptr || senders->link != link) return nullptr;
  }
  return link != nullptr && !link->subnets(Family::v6).empty() ? link->subnets(Family::v6)[0]
                                                               : nullptr;
}

[[gnu::flatten, gnu::noinline]] Drop select_link6(Request& request, const Subnet& likely) {
  const Subnet* named = subnet_by_interface_id(request);
  const Drop drop = set_subnet(request, named != nullptr ? named : find_subnet6(request, likely));
  if (failed(drop)) return drop;
  return renews_stranded_lease(*request.topology, request) ? Drop::link_was_split : Drop::none;
}

}  // namespace leasehold
