// The part of ControlTasks that only the nodes of a cluster need.

#include "dataplane/engine/control_tasks.h"
#include "dataplane/leases/lease_replay.h"

namespace leasehold {
namespace {

// Most changes are renewals, and those leave the pool and the indexes alone.
void renew_in_place(LeaseTable& table, Slot& lease, const Slot& stored) {
  lease.host = stored.host;
  lease.iaids = stored.iaids;
  table.set_holder(lease, stored.mac, stored.id, stored.flags & ~change_flag::shortened);
  table.set_use(lease, stored.use, stored.ends);
}

}  // namespace

bool ControlTasks::execute(const Withhold& withhold) { return take_in(withhold, 0); }

// `first` is the progress at which the list begins.
[[gnu::cold, gnu::noinline]] bool ControlTasks::take_in(const Withhold& withhold, size_t first) {
  const size_t total = first + withhold.reserved.size();
  for (const size_t stop = std::min(progress_ + slice, total); progress_ < stop; ++progress_) {
    const Prefix reserved = withhold.reserved[progress_ - first];
    if (!owns(reserved.address)) continue;
    if (lease_manager_.table().room() == 0) return false;
    lease_manager_.withhold(reserved, withhold.is_pinned);
  }
  return progress_ == total;
}

[[gnu::cold, gnu::noinline]] bool ControlTasks::execute(const Pin& pin) {
  LeaseTable& table = lease_manager_.table();
  for (const size_t stop = std::min<size_t>(progress_ + 4 * slice, table.end_id());
       progress_ < stop; ++progress_) {
    Slot& slot = table.at(static_cast<SlotId>(progress_));
    const bool is_pinned =
        pin.pinning == Pinning::leases
            ? slot.is_lease()
            : pin.pinning != Pinning::none && lease_manager_.may_be_served_elsewhere(slot);
    // A node that was declared dead may have renewed the lease before it died.
    if (slot.is_pinned && !is_pinned && slot.is_unused() && slot.has_expired)
      slot.flags |= change_flag::unverified;
    table.set_pinned(slot, is_pinned);
  }
  return progress_ == table.end_id();
}

[[gnu::cold, gnu::noinline]] bool ControlTasks::execute(const EndRound& /*end_round*/) {
  LeaseTable& table = lease_manager_.table();
  for (size_t budget = slice; Slot* slot = table.front_of_round(); --budget) {
    if (budget == 0) return false;
    table.set_use(*slot, Use::free, slot->ends);
  }
  table.begin_round();
  return true;
}

[[gnu::cold, gnu::noinline]] bool ControlTasks::execute(const Replay& replay) {
  for (const size_t stop = std::min(progress_ + slice, replay.changes.size()); progress_ < stop;
       ++progress_) {
    const Change change = replay.changes[progress_];
    if (!owns(change.head().address)) continue;
    if (lease_manager_.table().room() == 0 || !lease_manager_.change_queue().has_room())
      return false;
    if (!replay_change(lease_manager_, change)) ++*replay.conflicts;
  }
  return progress_ == replay.changes.size();
}

[[gnu::noinline]] bool ControlTasks::execute(const Mirror& mirror) {
  constexpr size_t ahead = 8;
  LeaseTable& table = lease_manager_.table();
  for (const size_t stop = std::min(progress_ + 4 * slice, mirror.slots.size()); progress_ < stop;
       ++progress_) {
    if (progress_ + 2 * ahead < mirror.slots.size()) {
      prefetch_line(table.key_of(mirror.slots[progress_ + 2 * ahead].address).bucket);
      prefetch_line(table.key_of(mirror.slots[progress_ + 2 * ahead].client_key()).bucket);
      prefetch_line(&table.at(table.key_of(mirror.slots[progress_ + ahead].address).first()));
    }
    if (table.room() == 0) return false;
    const Slot& stored = mirror.slots[progress_];
    Slot* const former = table.find(stored.address);
    if (former != nullptr && former->is_lease() && stored.is_lease() &&
        former->leased() == stored.leased()) {
      renew_in_place(table, *former, stored);
    } else {
      if (former != nullptr) table.erase(*former);
      lease_manager_.load(stored);
    }
    if (stored.has(change_flag::shortened))
      lease_manager_.load_told_end(stored.address, mirror.told_ends[progress_]);
  }
  return progress_ == mirror.slots.size();
}

}  // namespace leasehold
