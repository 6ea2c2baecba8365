#include "dataplane/protocol/exchange.h"

#include "dataplane/protocol/boot.h"

namespace leasehold {

bool Exchange::own_lease(Prefix leased, Grant& grant) const {
  Slot* slot = ledger.table().find(leased.address, request.client.index_key);
  if (slot == nullptr || !slot->is_lease() || slot->prefix_length != leased.length ||
      !request.client.is_stage_of(*slot)) [[unlikely]]
    return false;
  Place place = ledger.place(leased, slot, *request.subnet);
  if (place.subnet->link != request.link) [[unlikely]]
    return false;
  grant.set(leased, place, slot);
  return true;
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
  if (time == 0) time = client.classes->lease_time();
  if (time == 0)
    time =
        grant.place.pool != nullptr ? grant.place.pool->lease_time : grant.place.subnet->lease_time;
  if (!request.layout->may_get_short_lease) [[likely]]
    return time;
  const BootProfile* profile = profile_for(request, *grant.place.subnet);
  return profile != nullptr && profile->firmware_lease_time != 0
             ? std::min(time, profile->firmware_lease_time)
             : time;
}

Seconds Exchange::renew(Family family, Grant& grant) const {
  Slot& lease = *grant.slot;
  ledger.review(lease, grant.place, request.client.host);
  if (lease.use != Use::active) [[unlikely]] {
    if (!lease.is_lease() || lease.has(change_flag::evicted)) return 0;
    return remaining(ledger.now(), lease.ends);
  }
  grant.secondary = lease.has(change_flag::secondary);
  const Seconds time = lease_time(grant);
  ledger.bind(family, grant, request.client, time);
  return time;
}

[[gnu::noinline]] void Exchange::replace(Slot& other, const Grant& grant) const {
  const Kind kind = kind_of(grant.leased);
  if (kind_of(other.leased()) != kind) return;
  if (request.topology->subnet_or_stray(other.address).link != request.link) return;
  // A DHCPv6 client may hold further leases under other IAIDs, and keeps those.
  const bool same_stage = other.id == request.client.id;
  const bool same_ia = kind == Kind::address4 || (same_stage && other.iaids.contains(grant.iaid));
  if (same_ia || (!same_stage && other.use == Use::draining)) ledger.end(other, Event::replaced);
}

}  // namespace leasehold
