// The Allocator's part for addresses that somebody may hold without a lease on record.

#include "base/fault_point.h"
#include "dataplane/leases/allocator.h"

namespace leasehold {

// Whether another machine than the client may be using a pool address.
bool Allocator::is_suspect(const AddressRequest& request, const Slot* slot) const {
  if (slot == nullptr || slot->is_lease() || request.kind == Kind::prefix) return false;
  if (slot->use == Use::declined) return true;
  if (slot->use == Use::offered)
    return slot->has(change_flag::unverified) ||
           (slot->may_be_in_use && !request.client.is_machine_of(*slot));
  return (slot->use == Use::observed || slot->has(change_flag::unverified)) &&
         !request.client.is_machine_of(*slot);
}

Drop Allocator::probe_first(const AddressRequest& request, Grant& grant) {
  const Pool* pool = grant.place.pool;
  if (pool == nullptr || (!pool->probes(lease_manager_.now()) && !is_suspect(request, grant.slot)))
      [[likely]]
    return Drop::none;
  return probe(request, grant);
}

// A flood would take all the probes. As in a crowded pool, those who ask again then go first.
[[gnu::cold, gnu::noinline]] Drop Allocator::probe(const AddressRequest& request, Grant& grant) {
  const Slot* slot = grant.slot;
  if (request.kind == Kind::prefix) return Drop::none;
  if (slot != nullptr && slot->is_lease()) {
    if (!slot->has(change_flag::unverified)) return Drop::none;
    // Since the backup, it may have passed to another machine.
    lease_manager_.ask_for_probe(slot->address);
    return Drop::probing;
  }
  const bool is_new =
      slot == nullptr || slot->use != Use::offered || !request.client.is_machine_of(*slot);
  const bool waits = needs_probe(request, grant);
  if (waits && is_new) {
    if (probed_.is_busy() && !asked_before(request.client)) return Drop::probes_busy;
    probed_.count_probe();
  }
  if (waits) lease_manager_.offer_after_probe(grant, request.client);
  if (is_new && grant.place.pool->probes(lease_manager_.now()))
    probed_.top_up(grant.place, grant.leased.address);
  return waits ? Drop::probing : Drop::none;
}

// RFC 2131 §3.1. While the holders are unknown, a machine's former address may have had another.
bool Allocator::needs_probe(const AddressRequest& request, const Grant& grant) {
  if (is_suspect(request, grant.slot)) return true;
  if (grant.slot != nullptr && request.client.is_machine_of(*grant.slot) &&
      (!grant.slot->is_unused() || lease_manager_.now() >= grant.place.pool->unknown_until))
    return false;
  return !fault_point("new-store-does-not-probe") && !probed_.take(grant.leased.address);
}

[[gnu::cold, gnu::noinline]] bool Allocator::may_resume(const AddressRequest& request,
                                                        Grant& grant) const {
  const Client& client = request.client;
  Slot* slot = lease_manager_.table().find(request.hint.address);
  grant.set(request.hint, lease_manager_.snapshot().place(request.hint), slot);
  if (grant.place.subnet->link != &request.link || !keeps(grant.place, client)) return false;
  const bool has_expired = slot != nullptr && slot->is_unused() && slot->has_expired &&
                           client.is_stage_of(*slot) && slot->leased() == request.hint &&
                           (request.kind == Kind::address4 || slot->iaids.contains(request.iaid));
  const bool is_seen_there =
      slot != nullptr && slot->use == Use::observed && client.mac && slot->mac == client.mac;
  return (has_expired || is_seen_there || may_have_it_from_other_node(request, grant) ||
          is_unaccounted_for(request, grant)) &&
         !has_later_lease(request) && check(request, grant) == Drop::none;
}

// A node in its grace gives a host its address, and gives a machine back one that has ended here.
bool Allocator::may_have_it_from_other_node(const AddressRequest& request,
                                            const Grant& grant) const {
  const Slot* slot = grant.slot;
  if (!lease_manager_.withholds()) return false;
  if (slot != nullptr &&
      (!(slot->is_unused() || slot->use == Use::offered) || slot->has(change_flag::unverified)))
    return false;
  const Host* host = grant.place.reserved_for;
  if (host != nullptr && host->is_agreed_on()) return true;
  return slot != nullptr && lease_manager_.may_be_served_elsewhere(*slot) &&
         slot->leased() == request.hint && request.client.is_machine_of(*slot);
}

// Whether the client may have a lease on it that the store has lost.
bool Allocator::is_unaccounted_for(const AddressRequest& request, const Grant& grant) const {
  const Pool* pool = grant.place.pool;
  const Slot* slot = grant.slot;
  if (pool == nullptr || lease_manager_.now() >= pool->unknown_until || !suits(*pool, request))
    return false;
  if (slot == nullptr) return may_add_slot(*grant.place.subnet);
  if (slot->use == Use::observed) return !slot->mac;  // behind a relay, it may have been itself
  if (slot->use == Use::offered) return slot->has(change_flag::unverified);
  return slot->is_unused() && !slot->has(change_flag::unverified) &&
         !request.client.is_machine_of(*slot);
}

// If so, the renewal is a late one of a lease that the client has left.
bool Allocator::has_later_lease(const AddressRequest& request) const {
  size_t of_other_ias = 0;
  bool found = false;
  lease_manager_.table().for_each_of_client(request.client.index_key, [&](const Slot& slot) {
    if (!slot.is_lease() || kind_of(slot.leased()) != request.kind) return;
    if (lease_manager_.snapshot().topology->subnet_or_stray(slot.address).link != &request.link)
      return;
    found |= request.kind == Kind::address4 || slot.id != request.client.id ||
             slot.iaids.contains(request.iaid) || ++of_other_ias == max_leases_per_client;
  });
  return found;
}

}  // namespace leasehold
