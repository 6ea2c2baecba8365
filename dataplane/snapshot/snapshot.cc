#include "dataplane/snapshot/snapshot.h"

namespace leasehold {
namespace {

// RFC 5453: the subnet-router anycast, the IANA Ethernet block and the subnet anycast identifiers.
bool has_reserved_identifier(Address address) {
  const uint64_t identifier = address.low();
  return identifier == 0 || identifier >> 24 == 0x02005efffe ||
         identifier >> 7 == 0xfdffffffffffff80 >> 7;
}

}  // namespace

[[gnu::flatten, gnu::noinline]] Place Snapshot::place(Prefix leased) const {
  return place_in(topology->subnet_or_stray(leased.address), leased);
}

Place Snapshot::place_in(const Subnet& subnet, Prefix leased) const {
  if (subnet.retired || (!topology->blocked.empty() && topology->is_blocked(leased)))
    return {&subnet};
  if (leased.length == 0) {
    if (const Host* host = hosts->by_address(leased.address)) return {&subnet, nullptr, host};
    if (has_reserved_identifier(leased.address)) return {&subnet};
    if (std::ranges::binary_search(subnet.excluded, leased.address)) return {&subnet};
  }
  return {&subnet, subnet.pool_of(leased.address, leased.length)};
}

const Host* Snapshot::host_of(Mac mac, HostId granted_under) const {
  if (const Host* host = hosts->by_mac(mac)) return host;
  if (!hosts->has_other_selectors()) return nullptr;
  // A host that is known by its MACs alone, and no longer lists this one, is another machine now.
  const Host* host = hosts->by_id(granted_under);
  return host != nullptr && host->has_other_selectors() ? host : hosts->by_pattern(mac);
}

}  // namespace leasehold
