#include "control/services/neighbours/socket_prober.h"

#include "control/services/neighbours/messages.h"

namespace leasehold::services {
namespace {

Address own_address_beside(const Interface& interface, Address target) {
  for (const Prefix own : interface.addresses) {
    if (own.range().contains(target)) return own.address;
  }
  return {};
}

}  // namespace

server::Sending SocketProber::send(Address address, const Topology& topology) {
  const Subnet* subnet = topology.subnet_at(address);
  bool is_direct = false;
  bool sent = false;
  errno = 0;
  for (const Attachment& wire : topology.attachments) {
    if (subnet != nullptr ? wire.link != subnet->link
                          : !own_address_beside(wire.interface, address))
      continue;
    is_direct = true;
    sent |= ask_on(wire, address);
  }
  if (is_direct ? sent : pinger(address.family()).send(address)) return server::Sending::sent;
  return errno == EAGAIN ? server::Sending::put_off
                         : server::Sending::failed;  // a slow link has filled the socket
}

// A machine may ignore an asker that it has no route to. It always has one to a link-local
// address, and needs none to answer an ARP probe.
bool SocketProber::ask_on(const Attachment& wire, Address target) const {
  Address source = own_address_beside(wire.interface, target);
  if (!target.is_v4()) {
    if (wire.link_local) source = wire.link_local;
    if (!source) return false;
  }
  return wire.interface.up &&
         frames_.send(wire.interface, write_question({source, wire.interface.mac}, target));
}

}  // namespace leasehold::services
