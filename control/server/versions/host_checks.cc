#include "control/server/versions/host_checks.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "control/config/checks.h"

namespace leasehold::server {

void for_each_clash(const Host& host, const HostIndex& index, const ClashVisitor& visit) {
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
    const PortDigests digests = PortDigests::of(port.circuit_id, port.remote_id);
    const auto describe = [&] { return "switch port " + to_string(port); };
    if (host.scope_of(port) == PortScope::anywhere)
      check(index.by_port(digests, PortScope::anywhere), describe);
    for (const Address relay : host.relays)
      check(index.by_port(digests, PortScope::relays, {relay, relay}, host.name), describe);
  }
  for (const Prefix prefix : host.prefixes)
    check(index.by_prefix(prefix), [&] { return "prefix " + to_string(prefix); });
  for (const Buffer& id : host.client_ids) {
    check(index.by_client_id(digest(id)), [&] { return "client-id " + to_hex(id); });
  }
}

void for_each_clash_on_links(const Host& host, const HostIndex& index, const Topology& topology,
                             const ClashVisitor& visit) {
  for (const SwitchPort& port : host.ports) {
    if (host.scope_of(port) != PortScope::links) continue;
    const Host* other = nullptr;
    host.for_each_reservation([&](Prefix reserved) {
      const Subnet* subnet = topology.subnet_at(reserved.address);
      if (other != nullptr || subnet == nullptr || subnet->retired) return;
      other = host_on_link(index, PortDigests::of(port.circuit_id, {}), *subnet->link, host.name);
    });
    if (other != nullptr) visit("switch port " + to_string(port), *other);
  }
}

std::optional<std::string> objection_to_reserving(Address address, const Topology& topology) {
  const Subnet* subnet = topology.subnet_at(address);
  if (subnet == nullptr || subnet->retired) return std::nullopt;
  if (!config::usable_range(subnet->cidr).contains(address))
    return "is not usable in " + to_string(subnet->cidr) + "; give another";
  if (topology.is_own(address)) return "is the server's own; give another";
  if (std::ranges::binary_search(subnet->excluded, address))
    return "is a router of " + to_string(subnet->cidr) + "; give another";
  return std::nullopt;
}

std::vector<std::string> idle_reservations(const Snapshot& snapshot) {
  constexpr size_t most_named = 20;
  std::map<Address, const Host*> idle;
  const auto check = [&](Address address) {
    if (const Host* host = snapshot.hosts->by_address(address)) idle.emplace(address, host);
  };
  for (const Subnet& subnet : snapshot.topology->subnets)
    std::ranges::for_each(subnet.excluded, check);
  for (const auto& [router, uses] : snapshot.hosts->routers().counts()) check(router);
  std::vector<std::string> warnings;
  for (const auto& [address, host] : idle) {
    if (warnings.size() == most_named) break;
    warnings.push_back(
        fmt::format("address {} of host {} is {}, so it is not given out; give the host another",
                    to_string(address), in_quotes(host->name),
                    snapshot.topology->is_own(address) ? "the server's own" : "a router's"));
  }
  if (idle.size() > most_named)
    warnings.push_back(fmt::format("{} more reserved addresses are routers' or the server's own",
                                   idle.size() - most_named));
  return warnings;
}

void widen(ChangeScope& scope, const Host& host) {
  scope.everything |= host.has_other_selectors() || host.is_wildcard();
  host.for_each_reservation([&](Prefix reserved) { scope.addresses.push_back(reserved.address); });
  std::ranges::copy(routers_in(host.options4), std::back_inserter(scope.addresses));
  scope.macs.insert(scope.macs.end(), host.macs.begin(), host.macs.end());
}

// Leases that go by client-id are not listed under their MACs.
void widen(ChangeScope& scope, const Topology& topology) {
  scope.everything |= std::ranges::any_of(
      topology.subnets, [](const Subnet& subnet) { return subnet.policy.identify_by_id; });
}

Prefix as_leased(const Topology& topology, Address address) {
  for (const Pool& pool : topology.subnet_or_stray(address).pools) {
    if (pool.range.contains(address)) return {address, pool.delegated_length};
  }
  return {address, 0};
}

}  // namespace leasehold::server
