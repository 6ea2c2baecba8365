#include "dataplane/protocol/request.h"

namespace leasehold {

Drop parse_request(const Snapshot& snapshot, Bytes frame, uint16_t port, Request& request) {
  if (const Drop drop = parse_datagram(frame, request.datagram); drop != Drop::none) return drop;
  const bool v4 = request.family() == Family::v4;
  const uint16_t to = request.datagram.to.port;
  if (v4 ? to != udp_port::server4 && to != udp_port::boot_service : to != udp_port::server6)
    return Drop::not_dhcp;
  request.topology = snapshot.topology.get();
  request.tagged = snapshot.tagged.get();
  request.attachment = snapshot.topology->attachment(port, request.datagram.vlan);
  if (request.attachment == nullptr) return Drop::unserved_vlan;
  return v4 ? parse_request4(request) : parse_request6(request, snapshot.server_duid);
}

Drop find_subnet(Request& request) {
  request.subnet = request.family() == Family::v4 ? find_subnet4(request) : find_subnet6(request);
  return request.subnet != nullptr ? Drop::none : Drop::unknown_link;
}

Drop find_link(Request& request) {
  request.link = request.subnet->link;
  request.client.keyed_by_id |= request.subnet->identify_by_id && request.client.id != 0;
  return request.family() == Family::v4 ? check_link4(request) : check_link6(request);
}

// The answer goes to giaddr or to the sender, so that is who must be listed.
bool may_query(const Request& request) {
  const bool has_giaddr = request.family() == Family::v4 && request.v4.giaddr();
  const Address asker = has_giaddr ? request.v4.giaddr() : request.datagram.from.address;
  return std::ranges::any_of(request.topology->may_query,
                             [&](Range allowed) { return allowed.contains(asker); });
}

}  // namespace leasehold
