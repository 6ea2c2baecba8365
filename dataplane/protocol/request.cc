#include "dataplane/protocol/request.h"

namespace leasehold {

Drop read_request(const Snapshot& snapshot, Bytes frame, uint16_t port, Request& request) {
  if (const Drop drop = parse_datagram(frame, request.datagram); drop != Drop::none) return drop;
  const bool v4 = request.family() == Family::v4;
  const uint16_t to = request.datagram.to.port;
  if (v4 ? to != udp_port::server4 && to != udp_port::boot_service : to != udp_port::server6)
    return Drop::not_dhcp;
  request.topology = snapshot.topology.get();
  request.attachment = snapshot.topology->attachment(port, request.datagram.vlan);
  if (request.attachment == nullptr) return Drop::unserved_vlan;
  return v4 ? read_request4(snapshot, request) : read_request6(snapshot, request);
}

}  // namespace leasehold
