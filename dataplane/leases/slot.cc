#include "dataplane/leases/slot.h"

#include "base/fault_point.h"
#include "dataplane/snapshot/host_index.h"

namespace leasehold {
namespace {

Use use_of(State state) {
  switch (state) {
    case State::active: return Use::active;
    case State::draining: return Use::draining;
    case State::declined: return Use::declined;
    default: return Use::gone;
  }
}

}  // namespace

void Iaids::remove(uint32_t iaid) {
  size_t kept = 0;
  for (size_t i = 0; i < count_; ++i) {
    if (at(i) != iaid) store_be32(&wire_[4 * kept++], at(i));
  }
  count_ = static_cast<uint8_t>(kept);
}

Slot Slot::from(Change row) {
  const auto has = [row](Attribute attribute) { return !row.attribute(attribute).empty(); };
  const ChangeHead head = row.head();
  Slot slot{.address = head.address,
            .ends = head.ends,
            .use = use_of(head.state),
            .prefix_length = head.prefix_length};
  slot.flags = head.flags & change_flag::unverified;
  slot.has_expired = head.event == Event::expired;
  if (head.is_lease() && told_end_of(row) != head.ends) slot.flags |= change_flag::shortened;
  // A machine returns to an address that it gave up, not to one that it was made to leave.
  if (head.event == Event::replaced || head.event == Event::forgotten) return slot;
  slot.id = digest(row.attribute(head.address.is_v4() ? Attribute::client_id : Attribute::duid));
  slot.mac = head.mac;
  slot.host = host_id(text_of(row.attribute(Attribute::host)));
  slot.flags |= static_cast<uint8_t>(
      head.flags & (change_flag::keyed_by_id | change_flag::evicted | change_flag::secondary));
  slot.flags |=
      contents_of(has(Attribute::hostname),
                  has(Attribute::relay) || has(Attribute::circuit_id) || has(Attribute::remote_id));
  slot.iaids.set_stage(head.stage);
  const Bytes iaids = row.attribute(Attribute::iaids);
  for (size_t at = 0; at + 4 <= iaids.size(); at += 4) slot.iaids.add(load_be32(&iaids[at]));
  return slot;
}

// The attribute outlasts its flag in rows that are completed from earlier ones.
Seconds told_end_of(Change row) {
  if ((row.head().flags & change_flag::shortened) == 0) return row.head().ends;
  const Bytes told = row.attribute(Attribute::told_end);
  return told.size() == sizeof(Seconds) ? load_be32(told.data()) : row.head().ends;
}

bool is_hosts_own(const Snapshot& snapshot, const Slot& slot, const Host& host, Identity client) {
  // A lease that was imported without a MAC may have no host yet.
  if (slot.has(change_flag::keyed_by_id) && slot.id == client.id) return true;
  return snapshot.host_of(slot.mac, slot.host) == &host &&
         snapshot.is_one_holder(host, slot.identity(), client);
}

[[gnu::flatten, gnu::noinline]] bool is_within_reach(const Snapshot& snapshot, const Slot* slot,
                                                     const Host& host, Identity client) {
  if (slot == nullptr) return true;
  if (slot->is_unused() || slot->use == Use::offered || slot->use == Use::observed)
    return !slot->is_pinned ||
           (slot->client_key() != 0 && is_hosts_own(snapshot, *slot, host, client));
  if (!slot->is_lease()) return false;
  if (fault_point("draining-address-granted-again") && slot->use == Use::draining) return true;
  return is_hosts_own(snapshot, *slot, host, client);
}

}  // namespace leasehold
