#include "dataplane/leases/lookout.h"

namespace leasehold {

void Lookout::take(const Notice& notice) {
  Slot* slot = table_.find(notice.address);
  if (notice.kind != Notice::Kind::silent) return see(notice, slot);
  if (slot != nullptr) clear(*slot);
}

void Lookout::restore(Address address, Mac mac) {
  Slot* slot = table_.find(address);
  if (slot == nullptr || slot->is_unused()) mark(address, mac, slot, 0);
}

// Only the answer to a probe withdraws an offer or counts as proof. So a flood of forged ARP can
// mark a whole pool, but cannot keep it from a client.
void Lookout::see(const Notice& notice, Slot* slot) {
  const auto [address, mac, kind] = notice;
  const bool proven = kind == Notice::Kind::answered;
  Report report{address, mac, {}, Report::Kind::unexplained};
  if (slot != nullptr && slot->is_lease()) {
    const bool agrees = !mac || !slot->mac || is_holder(*slot, mac);
    report = {address, mac, slot->mac, agrees ? Report::Kind::explained : Report::Kind::conflict};
  } else if (slot != nullptr && slot->use == Use::offered) {
    if (!proven) return;
    if (is_holder(*slot, mac)) return clear(*slot);  // it kept the address that it now asks for
    mark(address, mac, slot, ledger_.now());
  } else if (slot == nullptr || slot->is_unused() || (slot->use == Use::observed && proven)) {
    mark(address, mac, slot, proven ? ledger_.now() : 0);
  }
  ledger_.reports().add(report);
}

void Lookout::clear(Slot& slot) {
  if (slot.use != Use::offered && slot.use != Use::observed) return;
  slot.flags &= ~change_flag::unverified;
  if (slot.use == Use::observed) table_.set_use(slot, Use::free, ledger_.now());
}

// The machine that is seen may have the address if it asks, but a router that answers ARP for a
// whole subnet is not listed under all of it.
void Lookout::mark(Address address, Mac mac, Slot* slot, Seconds confirmed) {
  constexpr size_t most_listed = 16;
  if (slot == nullptr) {
    if (table_.room() == 0) return;
    slot = &table_.insert({address, 0});
  }
  size_t listed = 0;
  table_.for_each_of_client(mac.bits(),
                            [&](const Slot& other) { listed += &other != slot ? 1 : 0; });
  table_.set_holder(*slot, listed < most_listed ? mac : Mac(), 0, 0);
  slot->prefix_length = 0;
  table_.set_pool(*slot, ledger_.stock().of(ledger_.snapshot().place({address, 0}).pool));
  table_.set_use(*slot, Use::observed, confirmed);
}

// A bond or a bridge answers with any of its host's MACs.
bool Lookout::is_holder(const Slot& slot, Mac mac) const {
  if (!mac) return false;
  const Host* host = ledger_.snapshot().host_of(slot.mac, slot.host);
  return slot.mac == mac || (host != nullptr && ledger_.snapshot().hosts->by_mac(mac) == host);
}

}  // namespace leasehold
