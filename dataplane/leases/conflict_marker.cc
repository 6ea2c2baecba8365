#include "dataplane/leases/conflict_marker.h"

#include "dataplane/leases/allocator.h"

namespace leasehold {

void ConflictMarker::take(const NeighbourUpdate& update) {
  Slot* slot = table_.find(update.address);
  const auto answer = [&](ProbeCache::Answer given) {
    lease_manager_.questions().answer(update.question, given, lease_manager_.now());
  };
  switch (update.kind) {
    case NeighbourUpdate::Kind::seen:
    case NeighbourUpdate::Kind::informed:
    case NeighbourUpdate::Kind::answered: return see(update, slot);
    case NeighbourUpdate::Kind::silent: return note_silence(update.address, slot);
    case NeighbourUpdate::Kind::dropped:
      if (slot != nullptr) drop(*slot);
      return;
    case NeighbourUpdate::Kind::relay:
      mark_relay(update.address, slot, lease_manager_.now());
      return;
    case NeighbourUpdate::Kind::holder_gone: return answer(ProbeCache::Answer::silent);
    case NeighbourUpdate::Kind::holder_stays: return answer(ProbeCache::Answer::in_use);
    case NeighbourUpdate::Kind::relay_data:
      // A relayed request may have overtaken it.
      if (slot != nullptr && slot->address.is_v4() &&
          !lease_manager_.snapshot().topology->relay_patterns.is_current(
              slot->iaids.relay_summary()))
        slot->iaids.set_relay_summary(update.summary);
      return;
  }
}

void ConflictMarker::restore(const NeighbourUpdate& stored) {
  Slot* slot = table_.find(stored.address);
  if (stored.kind == NeighbourUpdate::Kind::relay) {
    mark_relay(stored.address, slot, stored.last_seen);
  } else if (slot == nullptr || slot->is_unused()) {
    mark(stored.address, stored.mac, slot, std::min(stored.last_seen, unproven()));
  }
}

// A mark of this age does not hold off a full pool.
Seconds ConflictMarker::unproven() const { return lease_manager_.now() - Allocator::least_hold; }

// Only the answer to a probe withdraws an offer or counts as proof. So a flood of forged ARP can
// mark a whole pool, but cannot keep it from a client.
void ConflictMarker::see(const NeighbourUpdate& update, Slot* slot) {
  const Address address = update.address;
  const Mac mac = update.mac;
  const bool proven = update.kind == NeighbourUpdate::Kind::answered;
  const uint64_t question = ProbeCache::key(ProbeCache::Topic::probe, address);
  if (proven && slot != nullptr && lease_manager_.questions().is_asked_since(question, unproven()))
    settle_restored(*slot, mac);
  lease_manager_.questions().forget(question);
  NeighbourReport report{address, mac, {}, NeighbourReport::Kind::unexplained, update.kind};
  if (slot != nullptr && slot->is_lease()) {
    const bool agrees = !mac || !slot->mac || is_holder(*slot, mac);
    report.holder = slot->mac;
    report.kind = agrees ? NeighbourReport::Kind::explained : NeighbourReport::Kind::conflict;
  } else if (slot != nullptr && slot->use == Use::offered) {
    if (!see_offered(update, *slot)) return;
  } else if (slot == nullptr || slot->is_unused() || (slot->use == Use::observed && proven)) {
    mark(address, mac, slot, proven ? lease_manager_.now() : unproven());
  }
  lease_manager_.reports().add(report);
}

// The holder of a lease from a backup has started over, and somebody answers at its address.
void ConflictMarker::settle_restored(Slot& slot, Mac answering) {
  if (!slot.is_lease() || !slot.has(change_flag::unverified)) return;
  is_holder(slot, answering) ? clear(slot) : lease_manager_.end_use(slot, Event::revoked);
}

// Returns whether the offer has become an observation. Its own machine may then still request it.
bool ConflictMarker::see_offered(const NeighbourUpdate& update, Slot& slot) {
  if (update.kind == NeighbourUpdate::Kind::answered) {
    if (is_holder(slot, update.mac)) {  // it kept the address that it now asks for
      clear(slot);
      return false;
    }
  } else if (!update.mac || update.mac != slot.mac ||
             slot.has(change_flag::keyed_by_id | change_flag::unverified)) {
    slot.may_be_in_use = true;
    return false;
  }
  mark(slot.address, update.mac, &slot, lease_manager_.now());
  return true;
}

void ConflictMarker::note_silence(Address address, Slot* slot) {
  if (slot != nullptr) clear(*slot);
  if (slot != nullptr && !slot->is_unused()) return;
  lease_manager_.questions().answer(ProbeCache::key(ProbeCache::Topic::probe, address),
                                    ProbeCache::Answer::silent, lease_manager_.now());
}

// The owner of an address on another link hears of it from control.
[[gnu::cold, gnu::noinline]] void ConflictMarker::note_relay(Address address, const Link& link) {
  const bool is_ours = lease_manager_.snapshot().topology->subnet_or_stray(address).link == &link;
  if (is_ours && !mark_relay(address, table_.find(address), lease_manager_.now())) return;
  lease_manager_.questions().answer(lease_manager_.relay_question(address),
                                    ProbeCache::Answer::in_use, lease_manager_.now());
  lease_manager_.reports().add({address, {}, {}, NeighbourReport::Kind::relay});
}

// False if the address has a lease or a quarantine: a switch may relay from its leased address.
// Anybody can forge a relay's address, so a pool loses a quarter to them at most.
bool ConflictMarker::mark_relay(Address address, Slot* slot, Seconds seen) {
  if (slot != nullptr && (slot->is_lease() || slot->use == Use::declined)) return false;
  const Place place = lease_manager_.snapshot().place({address, 0});
  if (!place.is_managed() || (slot = slot_to_mark(address, place, slot)) == nullptr) return true;
  table_.set_holder(*slot, {}, 0, 0);
  table_.set_use(
      *slot, Use::relay,
      after(seen, place.pool != nullptr ? relay_lifetime : LeaseManager::max_reserved_quarantine));
  if (place.pool == nullptr) return true;
  const PoolState& state = lease_manager_.pool_states()[*place.pool];
  if (state.counts[Use::relay] > std::max<uint64_t>(2, place.pool->size() / 4))
    lease_manager_.lapse(table_.at(state.relays.front));
  return true;
}

// Null if there is no room, or if the slot must go on naming its last holder. A slot in a pool
// outlives its mark, and an IPv6 pool has no end of addresses to forge.
Slot* ConflictMarker::slot_to_mark(Address address, const Place& place, Slot* slot) {
  if (slot == nullptr) {
    const bool is_at_limit =
        place.pool != nullptr &&
        lease_manager_.pool_states()[*place.pool].slot_count >= place.subnet->policy.max_leases;
    if (is_at_limit || table_.room() == 0) return nullptr;
    slot = &table_.insert({address, 0});
  } else if (lease_manager_.may_be_served_elsewhere(*slot)) {
    lease_manager_.lapse(*slot);
    slot->flags |= change_flag::unverified;
    return nullptr;
  }
  slot->prefix_length = 0;
  table_.set_pool(*slot, lease_manager_.pool_states().of(place.pool));
  return slot;
}

void ConflictMarker::clear(Slot& slot) {
  if (slot.use != Use::offered && slot.use != Use::observed && !slot.is_lease()) return;
  slot.flags &= ~change_flag::unverified;
  if (slot.use != Use::observed) return;
  table_.set_holder(slot, {}, 0, 0);
  table_.set_use(slot, Use::free, lease_manager_.now());
}

void ConflictMarker::drop(Slot& slot) {
  if (slot.use == Use::observed) lease_manager_.end_use(slot, Event::forgotten);
}

// The machine that is seen may have the address if it asks, but a router that answers ARP for a
// whole subnet is not listed under all of it.
void ConflictMarker::mark(Address address, Mac mac, Slot* slot, Seconds since) {
  constexpr size_t most_listed = 16;
  slot = slot_to_mark(address, lease_manager_.snapshot().place({address, 0}), slot);
  if (slot == nullptr) return;
  size_t listed = 0;
  table_.for_each_of_client(mac.bits(),
                            [&](const Slot& other) { listed += &other != slot ? 1 : 0; });
  table_.set_holder(*slot, listed < most_listed ? mac : Mac(), 0, 0);
  table_.set_use(*slot, Use::observed, since);
}

// A bond or a bridge answers with any of its host's MACs.
bool ConflictMarker::is_holder(const Slot& slot, Mac mac) const {
  if (!mac) return false;
  const Host* host = lease_manager_.snapshot().host_of(slot.mac, slot.host);
  return slot.mac == mac ||
         (host != nullptr && lease_manager_.snapshot().hosts->by_mac(mac) == host);
}

}  // namespace leasehold
