#include "control/core/host_checks.h"

#include "control/config/readers.h"

namespace leasehold {

void for_each_clash(const Host& host, const HostIndex& index,
                    const std::function<void(const std::string& what, const Host& other)>& visit) {
  const auto check = [&](const Host* other, auto describe) {
    if (other != nullptr && other->name != host.name) visit(describe(), *other);
  };
  for (const Mac mac : host.macs) check(index.by_mac(mac), [&] { return "MAC " + to_string(mac); });
  for (const Address address : host.addresses) {
    check(index.by_address(address), [&] { return "address " + to_string(address); });
  }
  for (const Uuid& uuid : host.uuids)
    check(index.by_uuid(uuid), [&] { return "UUID " + to_hex(uuid); });
  for (const SwitchPort& port : host.ports) {
    check(index.by_port(digest(port.circuit_id), digest(port.remote_id)),
          [&] { return "switch port " + to_string(port); });
  }
  for (const Buffer& id : host.client_ids) {
    check(index.by_client_id(digest(id)), [&] { return "client-id " + to_hex(id); });
  }
}

std::optional<std::string> objection_to_reserving(Address address, const Topology& topology) {
  const Subnet* subnet = topology.subnet_at(address);
  if (subnet == nullptr || subnet->retired) return std::nullopt;
  if (!usable_range(subnet->cidr).contains(address))
    return "is not usable in " + to_string(subnet->cidr) + "; give another";
  if (topology.is_own(address)) return "is the server's own; give another";
  return std::nullopt;
}

void widen(Scope& scope, const Host& host) {
  scope.everything |= host.has_other_selectors() || host.is_wildcard();
  scope.addresses.insert(scope.addresses.end(), host.addresses.begin(), host.addresses.end());
  scope.macs.insert(scope.macs.end(), host.macs.begin(), host.macs.end());
}

// Leases that go by client-id are not listed under their MACs.
void widen(Scope& scope, const Topology& topology) {
  scope.everything |= std::ranges::any_of(topology.subnets, &Subnet::identify_by_id);
}

}  // namespace leasehold
