#include "dataplane/protocol/exchange.h"

namespace leasehold {

Slot* Exchange::own_lease(Prefix leased) const {
  if (ledger.snapshot().topology->subnet_or_stray(leased.address).link != request.link)
    return nullptr;
  Slot* slot = ledger.table().find(leased.address);
  if (slot == nullptr || !slot->is_lease() || slot->prefix_length != leased.length) return nullptr;
  return request.client.is_stage_of(*slot) ? slot : nullptr;
}

Seconds Exchange::bind(Grant& grant) const {
  const Seconds lease_time = grant.lease_time(request.client.host);
  ledger.bind(grant, request.client, lease_time);
  return lease_time;
}

Seconds Exchange::renew(Grant& grant) const {
  Slot& lease = *grant.slot;
  grant.place = ledger.review(lease, request.client.host);
  grant.secondary = lease.has(change_flag::secondary);
  if (lease.use == Use::active) return bind(grant);
  if (!lease.is_lease() || lease.has(change_flag::evicted)) return 0;
  return remaining(ledger.now(), lease.ends);
}

void Exchange::replace_others(const Grant& grant, std::span<const Address> kept) const {
  const Kind kind = kind_of(grant.leased);
  const Client& client = request.client;
  ledger.table().for_each_of_client(client.key(), [&](Slot& other) {
    if (&other == grant.slot || !other.is_lease() || kind_of(other.leased()) != kind) return;
    if (ledger.snapshot().topology->subnet_or_stray(other.address).link != request.link) return;
    if (std::ranges::find(kept, other.address) != kept.end()) return;
    // A DHCPv6 client may hold further leases under other IAIDs, and keeps those.
    const bool same_ia =
        kind == Kind::address4 || (other.id == client.id && other.iaids.contains(grant.iaid));
    const bool earlier_stage = other.id != client.id && other.use == Use::draining;
    if (same_ia || earlier_stage) ledger.end(other, Event::replaced);
  });
}

}  // namespace leasehold
