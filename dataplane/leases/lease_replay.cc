#include "dataplane/leases/lease_replay.h"

namespace leasehold {
namespace {

bool have_one_holder(const Snapshot& snapshot, const Slot& lease, const Slot& granted) {
  if (lease.client_key() == granted.client_key()) return true;
  const Host* host = snapshot.host_of(granted.mac, granted.host);
  return (lease.id != 0 && lease.id == granted.id && (!lease.mac || !granted.mac)) ||
         (host != nullptr && is_hosts_own(snapshot, lease, *host, granted.identity()));
}

// Every node that hears a broadcast makes the same change.
bool has_overtaken(const Slot& lease, const Slot& granted) {
  if (lease.ends != granted.ends) return lease.ends > granted.ends;
  return lease.id == granted.id && lease.iaids.stage() == granted.iaids.stage();
}

void record_replayed(ChangeQueue& queue, Change change, Event event) {
  const Bytes attributes = change.bytes().subspan(sizeof(ChangeHead));
  std::ranges::copy(attributes, queue.end() + sizeof(ChangeHead));
  ChangeHead head = change.head();
  head.event = event;
  ChangeWriter writer(queue.end(), head, attributes.size());
  queue.commit(writer);
}

bool replay_grant(LeaseManager& lease_manager, Slot* slot, Change change) {
  const Snapshot& snapshot = lease_manager.snapshot();
  Slot granted = Slot::from(change);
  const bool is_renewal = slot != nullptr && slot->is_lease();
  if (is_renewal && !have_one_holder(snapshot, *slot, granted))
    return granted.ends <= lease_manager.now();
  if (slot != nullptr) {
    if (is_renewal && has_overtaken(*slot, granted)) return true;
    if (slot->use == Use::declined) {
      if (granted.ends <= lease_manager.now()) return true;
      lease_manager.lapse(*slot);
    }
    granted.is_pinned = slot->is_pinned;
    if (is_renewal) granted.flags |= slot->flags & row_contents;
    lease_manager.table().erase(*slot);
  }
  lease_manager.load(granted);
  lease_manager.load_told_end(granted.address, told_end_of(change));
  record_replayed(lease_manager.change_queue(), change,
                  is_renewal ? Event::renewed : Event::granted);
  Slot& lease = *lease_manager.table().find(granted.address);
  lease_manager.review(lease, snapshot.host_of(lease.mac, lease.host));
  return true;
}

}  // namespace

[[gnu::cold, gnu::noinline]] bool replay_change(LeaseManager& lease_manager, Change change) {
  const ChangeHead head = change.head();
  Slot* slot = lease_manager.table().find(head.address);
  if (head.is_lease()) return replay_grant(lease_manager, slot, change);
  if (slot == nullptr || !slot->is_lease() || slot->mac != head.mac || slot->ends > head.ends)
    return true;
  head.event == Event::declined ? lease_manager.decline(*slot)
                                : lease_manager.end(*slot, head.event);
  return true;
}

}  // namespace leasehold
