#include "dataplane/snapshot/snapshot.h"

#include "dataplane/snapshot/tagged_options.h"

namespace leasehold {
namespace {

// RFC 5453: the subnet-router anycast, the IANA Ethernet block and the subnet anycast identifiers.
bool has_reserved_identifier(Address address) {
  const uint64_t identifier = address.low();
  return identifier == 0 || identifier >> 24 == 0x02005efffe ||
         identifier >> 7 == 0xfdffffffffffff80 >> 7;
}

// Both servers of a pair give out what is reserved.
[[gnu::cold, gnu::noinline]] bool is_excluded(const Snapshot& snapshot, Prefix leased) {
  const Topology& topology = *snapshot.topology;
  if (!topology.blocked.empty() && topology.is_blocked(leased)) return true;
  if (is_in_share(leased, topology.share)) return false;
  const HostIndex& hosts = *snapshot.hosts;
  return (leased.length != 0 ? hosts.by_prefix(leased) : hosts.by_address(leased.address)) ==
         nullptr;
}

}  // namespace

[[gnu::flatten, gnu::noinline]] Place Snapshot::place(Prefix leased) const {
  return place_in(topology->subnet_or_stray(leased.address), leased);
}

Place Snapshot::place_in(const Subnet& subnet, Prefix leased) const {
  if (subnet.retired || (topology->excludes_any && is_excluded(*this, leased))) return {&subnet};
  if (leased.length != 0) {
    const Pool* pool = subnet.pool_of(leased.address, leased.length);
    const Host* host = pool != nullptr ? hosts->by_prefix(leased) : nullptr;
    return {&subnet, host == nullptr ? pool : nullptr, host};
  }
  if (is_infrastructure(subnet, leased.address)) return {&subnet};
  if (const Host* host = hosts->by_address(leased.address)) return {&subnet, nullptr, host};
  if (has_reserved_identifier(leased.address) ||
      (tagged && tagged->routers().contains(leased.address)))
    return {&subnet};
  return {&subnet, subnet.pool_of(leased.address)};
}

bool Snapshot::can_reserve(const Subnet& subnet, Prefix reserved) const {
  if (subnet.retired || (!topology->blocked.empty() && topology->is_blocked(reserved)))
    return false;
  if (reserved.length != 0) return subnet.pool_of(reserved.address, reserved.length) != nullptr;
  return subnet.range.contains(reserved.address) && !is_infrastructure(subnet, reserved.address);
}

bool Snapshot::is_infrastructure(const Subnet& subnet, Address address) const {
  return std::ranges::binary_search(subnet.excluded, address) || hosts->routers().contains(address);
}

const Host* host_on_link(const HostIndex& hosts, PortDigests port, const Link& link,
                         std::string_view except) {
  const Host* host = nullptr;
  for (const Family family : {Family::v4, Family::v6}) {
    for (const Subnet* subnet : link.subnets(family)) {
      for_each_range(*subnet, [&](Range range) {
        if (host == nullptr) host = hosts.by_port(port, PortScope::links, range, except);
      });
    }
  }
  return host;
}

const Host* Snapshot::host_at(PortDigests port, Address relay, const Link& link) const {
  const auto find = [&](PortDigests part) -> const Host* {
    if (part.circuit == 0 && part.remote == 0) return nullptr;
    const Host* host = hosts->by_port(part, PortScope::relays, {relay, relay});
    if (host == nullptr && part.remote == 0) host = host_on_link(*hosts, part, link);
    return host != nullptr ? host : hosts->by_port(part, PortScope::anywhere);
  };
  const Host* host = find(port);
  if (host != nullptr || port.circuit == 0 || port.remote == 0) return host;
  host = find({port.circuit, 0});
  return host != nullptr ? host : find({0, port.remote});
}

bool Snapshot::is_one_holder(const Host& host, Identity one, Identity other) const {
  if (!one.mac || !other.mac) {
    const auto is_listed = [&](Identity each) {
      return hosts->by_mac(each.mac) == &host || hosts->by_client_id(each.id) == &host;
    };
    if (one.id == other.id || (is_listed(one) && is_listed(other))) return true;
    // Boot stages share a UUID or an InfiniBand GUID. But a port may have two machines, and a host
    // whose DUID is changed has a new one.
    return host.ports.empty() && (!host.uuids.empty() || is_listed(one) == is_listed(other));
  }
  if (one.mac == other.mac) return true;
  if (hosts->by_mac(one.mac) == &host && hosts->by_mac(other.mac) == &host) return true;
  return one.id == other.id && hosts->by_client_id(one.id) == &host;
}

const Host* Snapshot::host_of(Mac mac, HostId granted_under) const {
  if (const Host* host = hosts->by_mac(mac)) return host;
  if (!hosts->has_other_selectors()) return nullptr;
  // A host that is known by its MACs alone, and no longer lists this one, is another machine now.
  const Host* host = hosts->by_id(granted_under);
  return host != nullptr && host->has_other_selectors() ? host : hosts->by_pattern(mac);
}

}  // namespace leasehold
