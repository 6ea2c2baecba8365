#include "dataplane/protocol/exchange.h"

#include "dataplane/leases/conflict_marker.h"
#include "dataplane/leases/holder_check.h"
#include "dataplane/protocol/boot.h"

namespace leasehold {

// RFC 3527 §3, RFC 5107 §4: with those, giaddr may lie on another link than the relay's own there.
void Exchange::see_relays() const {
  if (!request.origin) return;
  ConflictMarker conflict_marker(lease_manager);
  conflict_marker.see_relay(request.origin, *request.link);
  if (request.family() != Family::v4 || !request.layout->may_select_link) [[likely]]
    return;
  if (const Address on_link = request.v4.server_id_override())
    conflict_marker.see_relay(on_link, *request.link);
}

Drop Exchange::choose(const AddressRequest& address_request, bool starts_over, Grant& grant) const {
  if (starts_over && lease_manager.table().counts()[Use::draining] != 0) [[unlikely]]
    HolderCheck(lease_manager, request.client, *request.link)
        .note_start_over(address_request.kind, address_request.iaid);
  see_relays();
  return allocator.choose(address_request, grant);
}

bool Exchange::own_lease(Prefix leased, Grant& grant) const {
  Slot* slot = lease_manager.table().find(leased.address, request.client.index_key);
  if (slot == nullptr || !slot->is_lease() || slot->prefix_length != leased.length ||
      !request.client.is_stage_of(*slot)) [[unlikely]]
    return false;
  Place place = lease_manager.place(leased, slot, *request.subnet);
  if (place.subnet->link != request.link) [[unlikely]]
    return false;
  grant.set(leased, place, slot);
  return true;
}

[[gnu::cold, gnu::noinline]] bool Exchange::siblings_lease(Prefix leased, Grant& grant) const {
  const Client& client = request.client;
  const HostIndex& hosts = *lease_manager.snapshot().hosts;
  Slot* slot = lease_manager.table().find(leased.address);
  if (slot == nullptr || !slot->is_lease() || slot->leased() != leased || client.keyed_by_id ||
      client.host == nullptr || slot->mac == client.mac ||
      hosts.by_mac(client.mac) != client.host || hosts.by_mac(slot->mac) != client.host)
    return false;
  grant.set(leased, lease_manager.snapshot().place(leased), slot);
  return grant.place.subnet->link == request.link;
}

// Outside the pools and reservations, that leaves a draining lease and one that was taken from this
// machine before its time. An address that was merely seen in use is not ours.
bool Exchange::has_say_over(const Place& place, const Slot* slot) const {
  if (place.is_managed()) return true;
  if (slot == nullptr || request.topology->is_others(slot->leased())) return false;
  return slot->is_lease() || (slot->is_unused() && slot->ends > lease_manager.now() &&
                              request.client.is_machine_of(*slot));
}

// The host's, else the first class's, else the pool's. A stand-in's and firmware's may be
// shorter.
Seconds Exchange::lease_time(const Grant& grant) const {
  const Client& client = request.client;
  Seconds time = client.host != nullptr ? client.host->lease_time : 0;
  if (time == 0) time = client.classes->lease_time();
  if (time == 0)
    time = grant.place.pool != nullptr ? grant.place.pool->lease_time
                                       : grant.place.subnet->policy.lease_time;
  if (client.host != nullptr && grant.place.pool != nullptr && Exchange(*this).is_stand_in(grant))
      [[unlikely]]
    time = std::min(time, stand_in_time);
  if (!request.layout->may_get_short_lease) [[likely]]
    return time;
  return std::min(time, Exchange(*this).longest_lease_time(grant));
}

[[gnu::noinline]] Seconds Exchange::longest_lease_time(const Grant& grant) const {
  const Seconds time = remaining(lease_manager.now(), lease_manager.snapshot().latest_end);
  if (!request.layout->boot.is_firmware()) return time;
  const BootProfile* profile = profile_for(request, *grant.place.subnet);
  return profile != nullptr && profile->firmware_lease_time != 0
             ? std::min(time, profile->firmware_lease_time)
             : time;
}

[[gnu::noinline]] bool Exchange::is_stand_in(const Grant& grant) const {
  return lease_manager.awaits_reservation(*request.client.host, *request.link,
                                          kind_of(grant.leased), request.client.identity());
}

// A client that asks after the end that it was last told has missed that answer, and counts on an
// earlier one. A refusal would break that promise, and more time the later one.
[[gnu::noinline]] Drop Exchange::check_unusual_renewal(const Grant& grant) const {
  Slot& lease = *grant.slot;
  const Host* host = request.client.host;
  if (lease.use == Use::active) {
    const auto holder = HolderCheck(lease_manager, request.client, *request.link)
                            .of_reservations(kind_of(grant.leased), lease.address);
    return holder == HolderCheck::Holder::awaited ? Drop::probing : Drop::none;
  }
  if (lease.has_started_over)
    lease_manager.reports().add({lease.address, {}, lease.mac, NeighbourReport::Kind::goes_on});
  lease.has_started_over = false;
  lease_manager.review(lease, grant.place, host);
  // Silence makes the client rebind, and the pair's other server may have extended it already.
  if (!grant.place.is_managed() && !lease.has(change_flag::evicted) &&
      request.topology->is_others(lease.leased()))
    return Drop::unmanaged_address;
  const bool is_over = lease.use == Use::draining && !lease.has(change_flag::evicted) &&
                       lease_manager.table().told_end(lease) <= lease_manager.now() &&
                       lease_manager.now() < lease.ends;
  return is_over ? Drop::lease_time_over : Drop::none;
}

Seconds Exchange::renew(Family family, Grant& grant) const {
  Slot& lease = *grant.slot;
  lease_manager.review(lease, grant.place, request.client.host);
  if (lease.use != Use::active) [[unlikely]] {
    if (!lease.is_lease() || lease.has(change_flag::evicted)) return 0;
    if (lease.ends <= lease_manager.now()) return 0;
    return std::max<Seconds>(remaining(lease_manager.now(), lease_manager.table().told_end(lease)),
                             1);
  }
  grant.secondary = lease.has(change_flag::secondary);
  const Seconds time = lease_time(grant);
  lease_manager.bind(family, grant, request.client, time);
  return time;
}

[[gnu::noinline]] void Exchange::replace(Slot& other, const Grant& grant) const {
  const Kind kind = kind_of(grant.leased);
  if (kind_of(other.leased()) != kind) return;
  if (request.topology->subnet_or_stray(other.address).link != request.link) return;
  // A DHCPv6 client may hold further leases under other IAIDs, and keeps those.
  const bool same_stage = other.id == request.client.id;
  const bool same_ia = kind == Kind::address4 || (same_stage && other.iaids.contains(grant.iaid));
  if (same_ia || (!same_stage && other.use == Use::draining))
    lease_manager.end(other, Event::replaced);
}

}  // namespace leasehold
