#include "dataplane/protocol/exchange.h"

#include "dataplane/protocol/boot.h"

namespace leasehold {

Slot* Exchange::own_lease(Prefix leased) const {
  if (ledger.snapshot().topology->subnet_or_stray(leased.address).link != request.link)
    return nullptr;
  Slot* slot = ledger.table().find(leased.address);
  if (slot == nullptr || !slot->is_lease() || slot->prefix_length != leased.length) return nullptr;
  return request.client.is_stage_of(*slot) ? slot : nullptr;
}

// Outside the pools and reservations, that leaves a draining lease and one that was taken from this
// machine before its time. An address that was merely seen in use is not ours.
bool Exchange::has_say_over(const Place& place, const Slot* slot) const {
  if (place.is_managed()) return true;
  if (slot == nullptr) return false;
  return slot->is_lease() ||
         (slot->is_unused() && slot->ends > ledger.now() && request.client.is_machine_of(*slot));
}

// The host's, else the first class's, else the pool's. Firmware's may be shorter.
Seconds Exchange::lease_time(const Grant& grant) const {
  const Client& client = request.client;
  Seconds time = client.host != nullptr ? client.host->lease_time : 0;
  for (const ClientClass* each : client.classes) time = time != 0 ? time : each->lease_time;
  if (time == 0)
    time =
        grant.place.pool != nullptr ? grant.place.pool->lease_time : grant.place.subnet->lease_time;
  const BootProfile* profile =
      client.boot.is_firmware() ? profile_for(request, *grant.place.subnet) : nullptr;
  return profile != nullptr && profile->firmware_lease_time != 0
             ? std::min(time, profile->firmware_lease_time)
             : time;
}

Seconds Exchange::bind(Grant& grant) const {
  const Seconds time = lease_time(grant);
  ledger.bind(grant, request.client, time);
  return time;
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
