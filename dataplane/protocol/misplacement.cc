#include "dataplane/protocol/misplacement.h"

namespace leasehold {
namespace {

// A host that reserves nothing in the request's family may take a pool's address anywhere.
bool is_on_another_link(const Host& host, const Request& request) {
  bool reserves_any = false;
  bool reserves_here = false;
  host.for_each_reservation([&](Prefix reserved) {
    reserves_any |= reserved.address.family() == request.family();
    reserves_here = reserves_here || request.subnet->range.contains(reserved.address) ||
                    request.topology->subnet_or_stray(reserved.address).link == request.link;
  });
  return reserves_any && !reserves_here;
}

// What the request leaves out is no evidence: a unicast renewal names neither port nor relay.
bool is_on_another_port(const Host& host, const Request& request) {
  const auto agree = [](Bytes configured, Bytes named) {
    return configured.empty() || named.empty() || equal(configured, named);
  };
  const auto is_this_port = [&](const SwitchPort& port) {
    return agree(port.circuit_id, request.client.circuit_id()) &&
           agree(port.remote_id, request.client.remote_id());
  };
  if (host.ports.empty() || !request.client.layout->names_port) return false;
  if (std::ranges::none_of(host.ports, is_this_port)) return true;
  return request.origin &&
         std::ranges::count(host.relays, request.family(), &Address::family) != 0 &&
         std::ranges::count(host.relays, request.origin) == 0;
}

}  // namespace

Misplacement misplacement_of(const Request& request) {
  const Host* host = request.client.host;
  if (host == nullptr || host->ignored || !request.subnet->cidr.address) return Misplacement::none;
  if (is_on_another_link(*host, request)) return Misplacement::link;
  return is_on_another_port(*host, request) ? Misplacement::port : Misplacement::none;
}

}  // namespace leasehold
