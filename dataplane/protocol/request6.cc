#include <ranges>

#include "dataplane/protocol/request.h"

namespace leasehold {
namespace {

constexpr Address all_relays_and_servers(Uint128{0xff02} << 112 | 0x10002);
constexpr Address all_servers(Uint128{0xff05} << 112 | 0x10003);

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
    const Address address = request.v6.address_at(layer.link_address());
    if (!address || address.is_link_local()) [[unlikely]]
      continue;
    request.origin = address;
    request.client.relay = request.v6.at(layer.link_address());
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
uint64_t mac_of(const Request& request) {
  const Message6& message = request.v6;
  if (message.relays().empty()) return request.headers.from_mac()->bits();
  const RelayLayer& nearest = message.relays().back();
  if (!nearest.client_mac.empty()) [[likely]] {
    const uint64_t mac = mac_bits_at(message.at(nearest.client_mac).data());
    const bool is_multicast = (mac & 1) != 0;
    if (mac != 0 && !is_multicast) [[likely]]
      return mac;
  }
  if (const Mac mac = mac_in_eui64(message.address_at(nearest.peer_address()))) return mac.bits();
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

void identify6(Request& request) {
  const Message6& message = request.v6;
  Client& client = request.client;
  const uint64_t mac = mac_of(request);
  client.set_identity(mac, mac == 0);
  client.identifier = message.client_id();
  client.id = digest(client.identifier);
  client.message = message.payload();
  client.layout = &request.layout->client;
  client.boot = request.layout->boot;
}

}  // namespace

Drop read_request6(Request& request) {
  const RequestLayout& layout = *request.layout;
  const Address to = request.headers.to6();
  request.unicast = true;
  if (to != request.attachment->address6) {
    request.unicast = to != all_relays_and_servers && to != all_servers;
    if (request.unicast && !request.topology->is_own(to)) return Drop::not_for_us;
  }
  if (failed(layout.fault)) return layout.fault;
  const Message6 message = request.v6 = {request.headers.payload(), layout.v6};
  find_origin(request);
  request.subject = {};
  if (!message.ias().empty()) {
    message.for_each_listed(message.ias()[0],
                            [&](Prefix listed) { request.subject = listed.address; });
  }
  identify6(request);  // before the checks, so that a trace can tell whose message fails them
  if (failed(layout.refusal)) return layout.refusal;
  // RFC 9915 §16.
  return request.unicast && message.relays().empty() ? Drop::client_unicast : Drop::none;
}

const Subnet* find_subnet6(const Request& request) {
  const Topology& topology = *request.topology;
  if (request.origin) [[likely]]
    return request.origin.is_v4() ? nullptr : topology.subnet_at(request.origin, Family::v6);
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

// A relay inside a delegated prefix is on another wire than the subnet that delegates it.
Drop check_link6(const Request& request) {
  if (request.origin && !request.subnet->range.contains(request.origin)) [[unlikely]]
    return Drop::unknown_link;
  if (request.topology->stranded.empty()) [[likely]]
    return Drop::none;
  return renews_stranded_lease(*request.topology, request) ? Drop::link_was_split : Drop::none;
}

}  // namespace leasehold
