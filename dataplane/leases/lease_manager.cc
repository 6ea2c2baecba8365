#include "dataplane/leases/lease_manager.h"

#include "base/fault_point.h"

namespace leasehold {
namespace {

uint8_t flags_for(const Grant& grant, const Client& client) {
  return (client.keyed_by_id ? change_flag::keyed_by_id : 0) |
         (grant.secondary ? change_flag::secondary : 0);
}

// What may change while the holder stays the same.
void describe_holder(Slot& slot, const Grant& grant, const Client& client) {
  slot.host = client.host != nullptr ? client.host->id : 0;
  slot.flags = flags_for(grant, client);
}

// Whether a unicast renewal takes over an expired lease, or one of its host's other MAC. The store
// then completes its row from the old one, which must have no client-id that this client lacks.
bool is_continued_by(const Slot& slot, const Client& client) {
  if (!slot.address.is_v4() || !client.relay.empty() || (slot.id != 0 && client.id == 0))
    return false;
  return slot.is_lease() || (slot.is_unused() && slot.has_expired && client.is_stage_of(slot));
}

// Control follows such a boot by its events, so each ACK makes one, though it changes nothing.
bool boots_once(const Client& client) {
  return client.host != nullptr && client.host->switched.once != 0;
}

}  // namespace

void LeaseManager::adopt(const Snapshot& snapshot, const PoolStates& pool_states) {
  if (snapshot_ == nullptr || snapshot_->topology != snapshot.topology ||
      snapshot_->server_duid != snapshot.server_duid || !snapshot_->tagged != !snapshot.tagged ||
      snapshot_->hosts->has_other_selectors() != snapshot.hosts->has_other_selectors())
    ++topology_serial_;
  snapshot_ = &snapshot;
  pool_states_ = &pool_states;
}

[[gnu::flatten, gnu::noinline]] Slot& LeaseManager::slot_for(Grant& grant, const Client& client) {
  if (grant.slot == nullptr) grant.slot = &table_.insert(grant.leased);
  Slot& slot = *grant.slot;
  if (slot.use == Use::declined) lapse(slot);
  if (slot.use == Use::observed && client.is_machine_of(slot)) {
    reports_.add({slot.address, client.mac, client.mac, NeighbourReport::Kind::explained});
  }
  slot.prefix_length = grant.leased.length;
  table_.set_pool(slot, pool_states_->of(grant.place.pool));
  return slot;
}

// A new DUID replaces the IAIDs; a new IAID under the same DUID joins them.
void LeaseManager::hold(Slot& slot, const Grant& grant, const Client& client) {
  if (!slot.is_lease() || slot.id != client.id) slot.iaids.clear();
  if (!slot.address.is_v4()) slot.iaids.add(grant.iaid);
  if (!client.is_holder_of(slot))
    table_.set_holder(slot, client.mac, client.id, flags_for(grant, client));
  describe_holder(slot, grant, client);
}

[[gnu::flatten, gnu::noinline]] void LeaseManager::make_offer(Grant& grant, const Client& client) {
  Slot& slot = slot_for(grant, client);
  const bool returning = slot.was_leased() && client.is_machine_of(slot);
  // A Raspberry Pi's ROM uses what it is offered, and sends no REQUEST.
  if (client.boot.is_firmware() && slot.address.is_v4() &&
      grant.place.pool->probing != Probing::never) {
    slot.may_be_in_use = true;
  } else if (slot.use != Use::offered) {
    slot.may_be_in_use = false;
  }
  hold(slot, grant, client);
  if (returning) slot.flags |= offered_back;
  table_.set_use(slot, Use::offered, after(now_, grant.place.subnet->policy.offer_time));
}

// A held request comes here at each retry, and asks for the probe again once a second.
[[gnu::cold, gnu::noinline]] void LeaseManager::offer_after_probe(Grant& grant,
                                                                  const Client& client) {
  const Seconds earlier_end =
      grant.slot != nullptr && grant.slot->use == Use::offered ? grant.slot->ends : 0;
  offer(grant, client);
  grant.slot->flags |= change_flag::unverified;
  if (grant.slot->ends == earlier_end) return;
  reports_.add({grant.leased.address, {}, {}, NeighbourReport::Kind::wants_probe});
}

// The stored end never moves earlier: the client may miss this ACK and count on the last one.
void LeaseManager::bind(Family family, Grant& grant, const Client& client, Seconds lease_time) {
  const Seconds ends = after(now_, lease_time);
  if (grant.slot == nullptr || !client.holds(*grant.slot, family, grant.iaid)) [[unlikely]]
    return bind_anew(grant, client, ends);
  Slot& lease = *grant.slot;
  if (ends <= lease.ends) [[unlikely]] {
    if (fault_point("draining-tells-the-latest-end")) return;
    if (ends != lease.ends || lease.has(change_flag::shortened) ||
        lease.iaids.stage() != client.stage() || boots_once(client))
      bind_anew(grant, client, ends);
    return;
  }
  const uint8_t stored = lease.flags & row_contents;
  lease.ends = ends;
  describe_holder(lease, grant, client);
  record_binding(family, lease, client, Event::renewed, stored);
}

// For a lease that begins, is shortened, or passes to another boot stage, IA or MAC of its host.
[[gnu::flatten, gnu::noinline]] void LeaseManager::bind_anew(Grant& grant, const Client& client,
                                                             Seconds ends) {
  Slot& slot =
      grant.slot != nullptr && grant.slot->is_lease() ? *grant.slot : slot_for(grant, client);
  const uint8_t carried = is_continued_by(slot, client) ? slot.flags & row_has_relay_data : 0;
  const Seconds held_until = slot.is_lease() ? std::max(ends, slot.ends) : ends;
  if (slot.is_lease() && !client.is_machine_of(slot) && !client.is_stage_of(slot)) [[unlikely]]
    end(slot, Event::replaced);
  if (slot.use == Use::draining) restore(slot);
  const bool renewal = slot.is_lease();
  const bool same_ia = slot.address.is_v4() || slot.iaids.contains(grant.iaid);
  // An imported lease may have yet to learn its machine's MAC.
  const bool same_client = slot.id == client.id && slot.client_key() == client.key();
  const bool same_stage = slot.iaids.stage() == client.stage();
  if (renewal && ends == table_.told_end(slot) && same_client && same_ia && same_stage &&
      !boots_once(client))
    return;
  const uint8_t stored = renewal && slot.id == client.id ? slot.flags & row_contents : carried;
  hold(slot, grant, client);
  table_.set_use(slot, Use::active, held_until);
  if (ends < held_until) [[unlikely]]
    table_.shorten(slot, ends);
  if (grant.place.reserved_for != nullptr) note_new_holder(slot, *grant.place.reserved_for);
  record_binding(slot.address.family(), slot, client, renewal ? Event::renewed : Event::granted,
                 stored);
}

// For the HolderCheck. Only a host's other selectors can lead a second machine to it this soon.
void LeaseManager::note_new_holder(const Slot& lease, const Host& host) {
  if (!snapshot_->hosts->has_other_selectors() || !host.has_other_selectors()) return;
  questions_.answer(ProbeCache::key(ProbeCache::Topic::holder, lease.address),
                    ProbeCache::Answer::in_use, now_);
}

[[gnu::cold, gnu::noinline]] void LeaseManager::restore(Slot& lease) {
  lease.flags &= ~change_flag::evicted;
  table_.set_use(lease, Use::active, lease.ends);
  record(lease, Event::restored, State::active);
}

[[gnu::flatten, gnu::noinline]] void LeaseManager::end(Slot& lease, Event event) {
  record(lease, event, State::ended);
  lease.has_expired = event == Event::expired;
  // Its holder knows the address best, so the next boot stage need not wait for a probe.
  if (event == Event::released && !lease.has(change_flag::unverified)) {
    questions_.answer(ProbeCache::key(ProbeCache::Topic::probe, lease.address),
                      ProbeCache::Answer::silent, now_);
  }
  if (event == Event::replaced) table_.set_holder(lease, {}, 0, 0);
  set_free(lease);
}

// Outside a pool the slot stays until the end that its holder was promised.
void LeaseManager::set_free(Slot& slot) {
  table_.set_use(slot, may_be_served_elsewhere(slot) ? Use::withheld : Use::free,
                 table_.pool_of(slot) != nullptr ? now_ : slot.ends);
}

// Its last holder is forgotten too, since another node may have given it to the former host.
[[gnu::cold, gnu::noinline]] void LeaseManager::withhold(Prefix reserved, bool is_pinned) {
  Slot* slot = table_.find(reserved.address);
  if (slot == nullptr) slot = &table_.insert(reserved);
  if (!slot->is_lease() && slot->use != Use::declined) {
    const bool is_in_use = !slot->is_unused() || slot->has(change_flag::unverified);
    table_.set_holder(*slot, {}, 0, is_in_use ? change_flag::unverified : 0);
    table_.set_use(*slot, Use::withheld, now_);
    rehome(*slot);
  }
  if (is_pinned) table_.set_pinned(*slot, true);
}

void LeaseManager::decline(Slot& lease) {
  // RFC 2131 §4.3.3 sets no bound, but one broken client must not empty a pool.
  size_t declined = 0;
  Slot* oldest = nullptr;
  table_.for_each_of_client(lease.client_key(), [&](Slot& other) {
    if (other.use != Use::declined) return;
    ++declined;
    if (oldest == nullptr || other.ends <= oldest->ends) oldest = &other;
  });
  if (declined >= max_declined_per_client) lapse(*oldest);

  const Place place = snapshot_->place(lease.leased());
  Seconds quarantine = place.subnet->policy.decline_time;
  if (place.reserved_for != nullptr) quarantine = std::min(quarantine, max_reserved_quarantine);
  lease.ends = after(now_, quarantine);
  record(lease, Event::declined, State::declined);
  table_.set_use(lease, Use::declined, lease.ends);
  reports_.add({lease.address, {}, lease.mac, NeighbourReport::Kind::declined});
}

[[gnu::cold, gnu::noinline]] void LeaseManager::end_use(Slot& slot, Event event) {
  slot.flags |= change_flag::unverified;
  if (slot.is_lease()) return end(slot, event);
  if (slot.use == Use::declined) record(slot, event, State::ended);
  if (slot.use == Use::relay) questions_.forget(relay_question(slot.address));
  table_.set_holder(slot, {}, 0, change_flag::unverified);
  set_free(slot);
}

[[gnu::cold, gnu::noinline]] void LeaseManager::lapse(Slot& slot) {
  switch (slot.use) {
    case Use::offered:
      if (slot.may_be_in_use) slot.flags |= change_flag::unverified;
      slot.has_expired = false;
      table_.set_use(slot, may_be_served_elsewhere(slot) ? Use::withheld : Use::free,
                     slot.was_leased() || slot.may_be_in_use ? now_ : 0);
      break;
    case Use::active:
    case Use::draining:
      if (fault_point("silent-expiry") && slot.use == Use::draining) return set_free(slot);
      end(slot, Event::expired);
      break;
    case Use::relay:
    case Use::declined: end_use(slot, Event::forgotten); break;
    case Use::gone: table_.erase(slot); break;
    default: break;
  }
}

[[gnu::noinline]] bool LeaseManager::awaits_reservation(const Host& host, const Link& link,
                                                        Kind kind, Identity client) const {
  bool has_any = false;
  bool reaches_any = false;
  snapshot_->for_each_reserved(host, link, kind, [&](Prefix reserved, const Subnet&) {
    has_any = true;
    reaches_any |= is_within_reach(table_.find(reserved.address), host, client);
  });
  return has_any && !reaches_any;
}

void LeaseManager::review(Slot& lease, const Place& place, const Host* host) {
  const bool kept = snapshot_->keeps(place, host, [&](Prefix reserved) {
    const Slot* slot = table_.find(reserved.address);
    // A sweep that revokes frees the reserved address, whichever of the two it comes to first.
    const bool gives_way =
        eviction_ == Eviction::now && slot != nullptr && slot->use == Use::active;
    return !lease.has(change_flag::secondary) &&
           (gives_way || is_within_reach(slot, *host, lease.identity()));
  });
  if (kept != (lease.use == Use::active)) kept ? restore(lease) : drain(lease);
}

[[gnu::cold, gnu::noinline]] void LeaseManager::drain(Slot& lease) {
  if (eviction_ == Eviction::now) return end_use(lease, Event::revoked);
  if (eviction_ == Eviction::at_renewal) lease.flags |= change_flag::evicted;
  lease.has_started_over = false;
  table_.set_use(lease, Use::draining, lease.ends);
  record(lease, Event::draining, State::draining);
}

[[gnu::cold, gnu::noinline]] void LeaseManager::evict(Slot& lease) {
  lease.flags |= change_flag::evicted;
  record(lease, Event::draining, State::draining);
}

void LeaseManager::rehome(Slot& slot) {
  table_.set_pool(slot, pool_states_->of(snapshot_->place(slot.leased()).pool));
}

void LeaseManager::load(const Slot& stored) {
  if (table_.find(stored.address) != nullptr) return;
  const Pool* pool = snapshot_->place(stored.leased()).pool;
  if (pool == nullptr && stored.is_unused() && stored.use != Use::withheld) return;
  Slot& slot = table_.insert(stored.leased());
  slot.host = stored.host;
  slot.iaids = stored.iaids;
  slot.has_expired = stored.has_expired;
  slot.is_pinned = stored.is_pinned;
  table_.set_holder(slot, stored.mac, stored.id, stored.flags & ~change_flag::shortened);
  if (stored.is_lease() && stored.prefix_length == 0 && pool != nullptr &&
      now_ < pool->restored_until)
    slot.flags |= change_flag::unverified;
  table_.set_pool(slot, pool_states_->of(pool));
  table_.set_use(slot, stored.use, stored.ends);
}

void LeaseManager::load_told_end(Address address, Seconds told_end) {
  Slot* lease = table_.find(address);
  if (lease != nullptr && lease->is_lease() && told_end < lease->ends)
    table_.shorten(*lease, told_end);
}

ChangeHead LeaseManager::head_of(const Slot& slot, Event event, State state) const {
  const uint16_t draining = slot.use == Use::draining ? change_flag::was_draining : 0;
  return {.address = slot.address,
          .ends = state == State::ended ? std::min(now_, slot.ends) : slot.ends,
          .config_version = snapshot_->version,
          .mac = slot.mac,
          .flags = static_cast<uint16_t>((slot.flags & ~row_contents) | draining),
          .event = event,
          .state = state,
          .prefix_length = slot.prefix_length};
}

void LeaseManager::record(const Slot& slot, Event event, State state) {
  ChangeHead head = head_of(slot, event, state);
  head.flags |= change_flag::partial;
  ChangeWriter change(change_queue_.end(), head);
  change_queue_.commit(change);
}

// `stored` is what the lease's row has of this client already.
void LeaseManager::record_binding(Family family, Slot& lease, const Client& client, Event event,
                                  uint8_t stored) {
  static_assert(ClientAttributes::headroom <= sizeof(ChangeHead));
  uint8_t* const out = change_queue_.end();
  const size_t copied = client.layout->attributes.write(out + sizeof(ChangeHead), client.message);
  NameBuffer room;
  Bytes hostname = client.hostname(room);
  const uint8_t brought =
      contents_of(!hostname.empty(), !client.relay.empty() || client.layout->names_port);
  lease.flags |= stored | brought;
  ChangeHead head = head_of(lease, event, State::active);
  head.stage = client.stage();
  lease.iaids.set_stage(head.stage);
  // A unicast renewal bypasses the relay, and the row should go on naming the switch port.
  // Filling in costs the store a lookup, so only a renewal that lacks something asks for it.
  head.flags =
      (lease.flags & ~row_contents) | ((stored & ~brought) != 0 ? change_flag::partial : 0);
  ChangeWriter change(out, head, copied);
  if (family == Family::v6) {
    change.add(Attribute::iaids, lease.iaids.wire());
  } else if (client.keyed_by_id && client.layout->identifier.empty()) [[unlikely]] {
    change.add(Attribute::client_id, client.identifier);  // its hardware address
  }
  if (!client.relay.empty())
    change.add(Attribute::relay, client.relay.first(family == Family::v4 ? 4 : 16));
  change.add(Attribute::hostname, hostname);
  if (client.host != nullptr) change.add(Attribute::host, bytes_of(client.host->name));
  if (lease.has(change_flag::shortened)) [[unlikely]] {
    std::array<uint8_t, sizeof(Seconds)> told_end{};
    store_be32(told_end.data(), table_.told_end(lease));
    change.add(Attribute::told_end, told_end);
  }
  change_queue_.commit(change);
}

}  // namespace leasehold
