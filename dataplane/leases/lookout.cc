#include "dataplane/leases/lookout.h"

#include "dataplane/leases/allocator.h"

namespace leasehold {

void Lookout::take(const Notice& notice) {
  Slot* slot = table_.find(notice.address);
  const bool is_silent = notice.kind == Notice::Kind::silent;
  if (!is_silent && notice.kind != Notice::Kind::dropped) return see(notice, slot);
  if (slot != nullptr) is_silent ? clear(*slot) : drop(*slot);
}

void Lookout::restore(const Notice& stored) {
  Slot* slot = table_.find(stored.address);
  if (slot == nullptr || slot->is_unused())
    mark(stored.address, stored.mac, slot, std::min(stored.last_seen, unproven()));
}

// A mark of this age does not hold off a full pool.
Seconds Lookout::unproven() const { return ledger_.now() - Allocator::least_hold; }

// Only the answer to a probe withdraws an offer or counts as proof. So a flood of forged ARP can
// mark a whole pool, but cannot keep it from a client.
void Lookout::see(const Notice& notice, Slot* slot) {
  const auto [address, mac, kind, last_seen] = notice;
  const bool proven = kind == Notice::Kind::answered;
  Report report{address, mac, {}, Report::Kind::unexplained, kind};
  if (slot != nullptr && slot->is_lease()) {
    const bool agrees = !mac || !slot->mac || is_holder(*slot, mac);
    report.holder = slot->mac;
    report.kind = agrees ? Report::Kind::explained : Report::Kind::conflict;
  } else if (slot != nullptr && slot->use == Use::offered) {
    if (!proven) return;
    if (is_holder(*slot, mac)) return clear(*slot);  // it kept the address that it now asks for
    mark(address, mac, slot, ledger_.now());
  } else if (slot == nullptr || slot->is_unused() || (slot->use == Use::observed && proven)) {
    mark(address, mac, slot, proven ? ledger_.now() : unproven());
  }
  ledger_.reports().add(report);
}

void Lookout::clear(Slot& slot) {
  if (slot.use != Use::offered && slot.use != Use::observed) return;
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
  const Place place = ledger_.snapshot().place({address, 0});
  if (slot == nullptr) {
    // A slot in a pool outlives its mark, and an IPv6 pool has no end of addresses to forge.
    const bool is_at_limit = place.pool != nullptr &&
                             ledger_.stock()[*place.pool].slot_count >= place.subnet->max_leases;
    if (is_at_limit || table_.room() == 0) return;
    slot = &table_.insert({address, 0});
  }
  size_t listed = 0;
  table_.for_each_of_client(mac.bits(),
                            [&](const Slot& other) { listed += &other != slot ? 1 : 0; });
  table_.set_holder(*slot, listed < most_listed ? mac : Mac(), 0, 0);
  slot->prefix_length = 0;
  table_.set_pool(*slot, ledger_.stock().of(place.pool));
  table_.set_use(*slot, Use::observed, since);
}

// A bond or a bridge answers with any of its host's MACs.
bool Lookout::is_holder(const Slot& slot, Mac mac) const {
  if (!mac) return false;
  const Host* host = ledger_.snapshot().host_of(slot.mac, slot.host);
  return slot.mac == mac || (host != nullptr && ledger_.snapshot().hosts->by_mac(mac) == host);
}

}  // namespace leasehold
