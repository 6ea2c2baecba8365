#include "dataplane/leases/lookout.h"

#include "dataplane/leases/allocator.h"

namespace leasehold {

void Lookout::take(const Notice& notice) {
  Slot* slot = table_.find(notice.address);
  const auto answer = [&](Questions::Answer given) {
    ledger_.questions().answer(notice.question, given, ledger_.now());
  };
  switch (notice.kind) {
    case Notice::Kind::seen:
    case Notice::Kind::informed:
    case Notice::Kind::answered: return see(notice, slot);
    case Notice::Kind::silent: return note_silence(notice.address, slot);
    case Notice::Kind::dropped:
      if (slot != nullptr) drop(*slot);
      return;
    case Notice::Kind::relay: mark_relay(notice.address, slot, ledger_.now()); return;
    case Notice::Kind::holder_gone: return answer(Questions::Answer::silent);
    case Notice::Kind::holder_stays: return answer(Questions::Answer::in_use);
    case Notice::Kind::relay_data:
      // A relayed request may have overtaken it.
      if (slot != nullptr && slot->address.is_v4() &&
          !ledger_.snapshot().topology->relay_patterns.is_current(slot->iaids.relay_summary()))
        slot->iaids.set_relay_summary(notice.summary);
      return;
  }
}

void Lookout::restore(const Notice& stored) {
  Slot* slot = table_.find(stored.address);
  if (stored.kind == Notice::Kind::relay) {
    mark_relay(stored.address, slot, stored.last_seen);
  } else if (slot == nullptr || slot->is_unused()) {
    mark(stored.address, stored.mac, slot, std::min(stored.last_seen, unproven()));
  }
}

// A mark of this age does not hold off a full pool.
Seconds Lookout::unproven() const { return ledger_.now() - Allocator::least_hold; }

// Only the answer to a probe withdraws an offer or counts as proof. So a flood of forged ARP can
// mark a whole pool, but cannot keep it from a client.
void Lookout::see(const Notice& notice, Slot* slot) {
  const Address address = notice.address;
  const Mac mac = notice.mac;
  const bool proven = notice.kind == Notice::Kind::answered;
  const uint64_t question = Questions::key(Questions::Topic::probe, address);
  if (proven && slot != nullptr && ledger_.questions().is_asked_since(question, unproven()))
    settle_restored(*slot, mac);
  ledger_.questions().forget(question);
  Report report{address, mac, {}, Report::Kind::unexplained, notice.kind};
  if (slot != nullptr && slot->is_lease()) {
    const bool agrees = !mac || !slot->mac || is_holder(*slot, mac);
    report.holder = slot->mac;
    report.kind = agrees ? Report::Kind::explained : Report::Kind::conflict;
  } else if (slot != nullptr && slot->use == Use::offered) {
    if (!see_offered(notice, *slot)) return;
  } else if (slot == nullptr || slot->is_unused() || (slot->use == Use::observed && proven)) {
    mark(address, mac, slot, proven ? ledger_.now() : unproven());
  }
  ledger_.reports().add(report);
}

// The holder of a lease from a backup has started over, and somebody answers at its address.
void Lookout::settle_restored(Slot& slot, Mac answering) {
  if (!slot.is_lease() || !slot.has(change_flag::unverified)) return;
  is_holder(slot, answering) ? clear(slot) : ledger_.take_back(slot, Event::revoked);
}

// Returns whether the offer has become an observation. Its own machine may then still request it.
bool Lookout::see_offered(const Notice& notice, Slot& slot) {
  if (notice.kind == Notice::Kind::answered) {
    if (is_holder(slot, notice.mac)) {  // it kept the address that it now asks for
      clear(slot);
      return false;
    }
  } else if (!notice.mac || notice.mac != slot.mac ||
             slot.has(change_flag::keyed_by_id | change_flag::unverified)) {
    slot.may_be_in_use = true;
    return false;
  }
  mark(slot.address, notice.mac, &slot, ledger_.now());
  return true;
}

void Lookout::note_silence(Address address, Slot* slot) {
  if (slot != nullptr) clear(*slot);
  if (slot != nullptr && !slot->is_unused()) return;
  ledger_.questions().answer(Questions::key(Questions::Topic::probe, address),
                             Questions::Answer::silent, ledger_.now());
}

// The owner of an address on another link hears of it from control.
[[gnu::cold, gnu::noinline]] void Lookout::note_relay(Address address, const Link& link) {
  const bool is_ours = ledger_.snapshot().topology->subnet_or_stray(address).link == &link;
  if (is_ours && !mark_relay(address, table_.find(address), ledger_.now())) return;
  ledger_.questions().answer(ledger_.relay_question(address), Questions::Answer::in_use,
                             ledger_.now());
  ledger_.reports().add({address, {}, {}, Report::Kind::relay});
}

// False if the address has a lease or a quarantine: a switch may relay from its leased address.
// Anybody can forge a relay's address, so a pool loses a quarter to them at most.
bool Lookout::mark_relay(Address address, Slot* slot, Seconds seen) {
  if (slot != nullptr && (slot->is_lease() || slot->use == Use::declined)) return false;
  const Place place = ledger_.snapshot().place({address, 0});
  if (!place.is_managed() || (slot = slot_to_mark(address, place, slot)) == nullptr) return true;
  table_.set_holder(*slot, {}, 0, 0);
  table_.set_use(
      *slot, Use::relay,
      after(seen, place.pool != nullptr ? relay_lifetime : Ledger::max_reserved_quarantine));
  if (place.pool == nullptr) return true;
  const PoolState& state = ledger_.stock()[*place.pool];
  if (state.counts[Use::relay] > std::max<uint64_t>(2, place.pool->size() / 4))
    ledger_.lapse(table_.at(state.relays.front));
  return true;
}

// Null if there is no room. A slot in a pool outlives its mark, and an IPv6 pool has no end of
// addresses to forge.
Slot* Lookout::slot_to_mark(Address address, const Place& place, Slot* slot) {
  if (slot == nullptr) {
    const bool is_at_limit = place.pool != nullptr &&
                             ledger_.stock()[*place.pool].slot_count >= place.subnet->max_leases;
    if (is_at_limit || table_.room() == 0) return nullptr;
    slot = &table_.insert({address, 0});
  }
  slot->prefix_length = 0;
  table_.set_pool(*slot, ledger_.stock().of(place.pool));
  return slot;
}

void Lookout::clear(Slot& slot) {
  if (slot.use != Use::offered && slot.use != Use::observed && !slot.is_lease()) return;
  slot.flags &= ~change_flag::unverified;
  if (slot.use != Use::observed) return;
  table_.set_holder(slot, {}, 0, 0);
  table_.set_use(slot, Use::free, ledger_.now());
}

void Lookout::drop(Slot& slot) {
  if (slot.use == Use::observed) ledger_.take_back(slot, Event::forgotten);
}

// The machine that is seen may have the address if it asks, but a router that answers ARP for a
// whole subnet is not listed under all of it.
void Lookout::mark(Address address, Mac mac, Slot* slot, Seconds since) {
  constexpr size_t most_listed = 16;
  slot = slot_to_mark(address, ledger_.snapshot().place({address, 0}), slot);
  if (slot == nullptr) return;
  size_t listed = 0;
  table_.for_each_of_client(mac.bits(),
                            [&](const Slot& other) { listed += &other != slot ? 1 : 0; });
  table_.set_holder(*slot, listed < most_listed ? mac : Mac(), 0, 0);
  table_.set_use(*slot, Use::observed, since);
}

// A bond or a bridge answers with any of its host's MACs.
bool Lookout::is_holder(const Slot& slot, Mac mac) const {
  if (!mac) return false;
  const Host* host = ledger_.snapshot().host_of(slot.mac, slot.host);
  return slot.mac == mac || (host != nullptr && ledger_.snapshot().hosts->by_mac(mac) == host);
}

}  // namespace leasehold
