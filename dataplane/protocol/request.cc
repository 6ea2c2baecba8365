#include "dataplane/protocol/request.h"

namespace leasehold {

Drop read_request(const Snapshot& snapshot, Bytes frame, uint16_t port, Request& request) {
  if (const Drop drop = parse_datagram(frame, request.datagram); drop != Drop::none) return drop;
  const bool v4 = request.family() == Family::v4;
  if (request.datagram.to.port != (v4 ? udp_port::server4 : udp_port::server6))
    return Drop::not_dhcp;
  request.attachment = snapshot.topology->attachment(port, request.datagram.vlan);
  if (request.attachment == nullptr) return Drop::unserved_vlan;
  return v4 ? read_request4(snapshot, request) : read_request6(snapshot, request);
}

const Host* match_host(const HostIndex& hosts, const Request& request) {
  constexpr size_t guid_size = 8;
  const Client& client = request.client;
  if (const Host* host = hosts.by_mac(client.mac)) return host;
  if (!hosts.has_other_selectors()) return nullptr;
  if (const Host* host = hosts.by_client_id(client.id)) return host;
  // An InfiniBand client-id ends with the port's GUID; what precedes it differs by boot stage.
  if (request.family() == Family::v4 && request.v4.htype() == bootp::infiniband &&
      client.identifier.size() > guid_size) {
    return hosts.by_client_id(digest(client.identifier.last(guid_size)));
  }
  return nullptr;
}

}  // namespace leasehold
