#include "dataplane/engine/control_tasks.h"

#include <utility>

#include "base/ranges.h"
#include "dataplane/leases/lease_import.h"

namespace leasehold {
namespace {

constexpr size_t lookahead = 8;  // slots, for prefetching

}  // namespace

bool ControlTasks::do_slice() {
  bool busy = grow();
  if (!lease_manager_.change_queue().has_room()) return busy;
  busy |= run_command();
  busy |= take_updates();
  if (allocator_.probed().is_due() && !awaits_load_) busy |= allocator_.probed().refresh(worker_);
  // A lease would expire between two of its replayed renewals.
  const bool is_replaying = command_ != nullptr && std::holds_alternative<Replay>(command_->task);
  if (lease_manager_.change_queue().has_room() && !is_replaying) busy |= expire();
  return busy;
}

bool ControlTasks::grow() {
  LeaseTable& table = lease_manager_.table();
  generation_ += channel_.memory.consume_all([&](Chunk* chunk) { table.add_chunk(*chunk); });
  const size_t wanted = table.chunk_count() + 1;
  if (table.room() < Chunk::slot_count / 2 && channel_.chunks_wanted.exchange(wanted) != wanted) {
    channel_.control.expiry.signal();
  }
  return table.spread();
}

// Looks only into the blocks whose earliest timer is due, and finds their next one on the way.
bool ControlTasks::expire() {
  LeaseTable& table = lease_manager_.table();
  if (next_to_expire_ == 0) {
    const Seconds before = channel_.expire_before.load(std::memory_order_relaxed);
    if (std::exchange(expiring_before_, before) == before) return false;
  }
  for (size_t work = 0; work < 16 * slice && next_to_expire_ < table.end_id(); ++work) {
    const SlotId first = std::exchange(next_to_expire_, next_to_expire_ + Chunk::block_size);
    Seconds& earliest = table.earliest_end(first);
    if (!has_passed(expiring_before_, earliest)) continue;
    earliest = infinite;
    for (SlotId id = first; id < next_to_expire_; ++id) {
      Slot& slot = table.at(id);
      if (has_passed(expiring_before_, slot.ends)) lease_manager_.lapse(slot);
      if (slot.has_timer()) earliest = std::min(earliest, slot.ends);
    }
    work += 16 * Chunk::block_size;
  }
  if (next_to_expire_ >= table.end_id()) next_to_expire_ = 0;
  return true;
}

bool ControlTasks::run_command() {
  if (command_ == nullptr) {
    if (!channel_.commands.pop(command_)) return false;
    grow();  // control sends the memory that a command needs ahead of it
  }
  const bool finished = std::visit([&](const auto& task) { return execute(task); }, command_->task);
  begun_ = !finished;
  if (!finished) return true;
  ++generation_;
  lease_manager_.set_eviction(Eviction::at_end);
  closed_pools_done_ = progress_ = next_in_ranges_ = 0;
  std::exchange(command_, nullptr)->done = lease_manager_.change_queue().offset();
  channel_.control.commander.signal();
  return true;
}

// While a link is arriving, its table cannot tell what is explained.
bool ControlTasks::take_updates() {
  if (awaits_load_ || !lease_manager_.has_snapshot()) return false;
  size_t taken = 0;
  for (NeighbourUpdate update; taken < slice && channel_.updates.pop(update); ++taken) {
    if (owns(update.address)) conflict_marker_.take(update);
  }
  generation_ += taken;
  return taken != 0;
}

bool ControlTasks::owns(Address address) const {
  return lease_manager_.snapshot().topology->subnet_or_stray(address).link->owner == worker_;
}

bool ControlTasks::execute(const EndLeases& end_leases) {
  const size_t stop = std::min(progress_ + slice, end_leases.targets.size());
  for (; progress_ < stop; ++progress_) {
    const EndLeases::Target& target = end_leases.targets[progress_];
    Slot* slot = lease_manager_.table().find(target.address);
    if (slot == nullptr || slot->is_unused() || slot->use == Use::offered) continue;
    if (slot->is_lease() && ((target.mac && slot->mac != target.mac) || slot->ends > target.ends))
      continue;
    if (!slot->is_lease() && target.ends != infinite) continue;  // the lease in question is over
    lease_manager_.end_use(*slot, end_leases.event);
  }
  return progress_ == end_leases.targets.size();
}

[[gnu::cold, gnu::noinline]] bool ControlTasks::execute(const EvictLeases& evict_leases) {
  const size_t stop = std::min(progress_ + slice, evict_leases.targets.size());
  for (; progress_ < stop; ++progress_) {
    const EndLeases::Target& target = evict_leases.targets[progress_];
    Slot* slot = lease_manager_.table().find(target.address);
    if (slot != nullptr && slot->use == Use::draining && (!target.mac || slot->mac == target.mac))
      lease_manager_.evict(*slot);
  }
  return progress_ == evict_leases.targets.size();
}

// In two rounds, since a lease can be judged only when its neighbours are in.
bool ControlTasks::execute(const Import& imported) {
  LeaseTable& table = lease_manager_.table();
  const size_t count = imported.slots.size();
  for (const size_t stop = std::min(progress_ + slice, 2 * count); progress_ < stop; ++progress_) {
    if (progress_ < count) {
      if (table.room() == 0) return false;
      import_lease(lease_manager_, imported.slots[progress_]);
    } else if (Slot* slot = table.find(imported.slots[progress_ - count].address)) {
      review(*slot);
    }
  }
  return progress_ == 2 * count;
}

bool ControlTasks::execute(const Fence& fence) {
  allocator_.set_fence(fence.next);
  return true;
}

// Visits a slice of all the slots, for a visitor that looks up each one's host and, within
// `changed`, its place.
template <class Visitor>
bool ControlTasks::sweep(const HostIndex& hosts, std::span<const Range> changed, Visitor visit) {
  LeaseTable& table = lease_manager_.table();
  const size_t stop = std::min<size_t>(progress_ + slice, table.end_id());
  for (; progress_ < stop; ++progress_) {
    if (progress_ + lookahead < table.end_id()) {
      const Slot& ahead = table.at(static_cast<SlotId>(progress_ + lookahead));
      if (covers(changed, ahead.address)) hosts.prefetch(ahead.address);
      hosts.prefetch(ahead.mac);
    }
    Slot& slot = table.at(static_cast<SlotId>(progress_));
    if (slot.use != Use::vacant) visit(slot);
  }
  return progress_ == table.end_id();
}

// A host's pool lease depends on who holds its reserved address, which may have changed with no
// snapshot. That address may also be another worker's, so control is left to judge.
bool ControlTasks::execute(const ListAffected& command) {
  const Snapshot& next = *command.next;
  const auto list = [&](Address address) {
    if (const size_t at = (*command.count)++; at < command.list.size()) command.list[at] = address;
  };
  const bool is_done = sweep(*next.hosts, command.changed, [&](const Slot& slot) {
    if (!slot.is_lease()) return;
    const Host* host = next.host_of(slot.mac, slot.host);
    if (host == nullptr && !covers(command.changed, slot.address)) return;
    bool depends = false;
    const bool kept = next.keeps(next.place(slot.leased()), host, [&](Prefix reserved) {
      list(reserved.address);
      return depends = true;
    });
    if (depends || kept != (slot.use == Use::active)) list(slot.address);
  });
  return is_done || *command.count > command.list.size();
}

bool ControlTasks::execute(const Adopt& adopt) {
  if (!begun_) {
    const bool new_topology = !lease_manager_.has_snapshot() ||
                              lease_manager_.snapshot().topology != adopt.snapshot->topology;
    lease_manager_.adopt(*adopt.snapshot, *adopt.pool_states);
    lease_manager_.set_eviction(adopt.eviction);
    allocator_.set_fence(nullptr);
    lease_manager_.set_settled(false);
    awaits_load_ |= new_topology;
  }
  if (!empty_closed_pools(*adopt.pool_states)) return false;
  if (!(adopt.everything ? review_all() : review_named(adopt) && review_ranges(adopt.ranges)))
    return false;
  lease_manager_.set_settled(true);
  return true;
}

// From the back of each queue to the front of its successor, which keeps the order of reuse.
bool ControlTasks::empty_closed_pools(const PoolStates& pool_states) {
  size_t budget = slice;
  for (; closed_pools_done_ < pool_states.closed().size(); ++closed_pools_done_) {
    const PoolStates::Closed& closed = pool_states.closed()[closed_pools_done_];
    if (closed.owner != worker_) continue;
    for (const Use use :
         {Use::offered, Use::declined, Use::observed, Use::relay, Use::doubtful, Use::free}) {
      for (const SlotQueue& queue = *closed.state->queue(use); queue.back != 0; --budget) {
        if (budget == 0) return false;
        review(lease_manager_.table().at(queue.back));
      }
    }
  }
  return true;
}

bool ControlTasks::review_all() {
  return sweep(*lease_manager_.snapshot().hosts, std::array{Range::everything()},
               [&](Slot& slot) { review(slot); });
}

bool ControlTasks::review_ranges(std::span<const Range> ranges) {
  if (ranges.empty()) return true;
  LeaseTable& table = lease_manager_.table();
  const SlotId stop = std::min<SlotId>(next_in_ranges_ + slice, table.end_id());
  for (; next_in_ranges_ < stop; ++next_in_ranges_) {
    Slot& slot = table.at(next_in_ranges_);
    if (slot.use != Use::vacant && covers(ranges, slot.address)) review(slot);
  }
  return next_in_ranges_ == table.end_id();
}

// The addresses come first: whether a host's pool lease stays depends on its reserved address.
bool ControlTasks::review_named(const Adopt& adopt) {
  LeaseTable& table = lease_manager_.table();
  const size_t total = adopt.addresses.size() + adopt.macs.size();
  for (size_t budget = slice; budget != 0 && progress_ < total; --budget, ++progress_) {
    if (progress_ >= adopt.addresses.size()) {
      const Mac mac = adopt.macs[progress_ - adopt.addresses.size()];
      table.for_each_of_client(mac.bits(), [&](Slot& slot) { review(slot); });
      if (!lease_manager_.change_queue().has_room()) budget = 1;
    } else if (Slot* slot = table.find(adopt.addresses[progress_])) {
      review(*slot);
    }
  }
  return progress_ == total;
}

// The new owner of a link reads its leases from the store, once our changes to them are there.
void ControlTasks::review(Slot& slot) {
  const Snapshot& snapshot = lease_manager_.snapshot();
  const Link& link = *snapshot.topology->subnet_or_stray(slot.address).link;
  if (link.owner != worker_) return lease_manager_.table().erase(slot);
  lease_manager_.rehome(slot);
  if (!slot.is_lease()) return;
  // A lease can be judged only when its neighbours are in.
  if (link.arriving && awaits_load_ && !loaded_) {
    owes_review_ = true;
  } else {
    lease_manager_.review(slot, snapshot.host_of(slot.mac, slot.host));
  }
}

bool ControlTasks::execute(const Load& load) {
  lease_manager_.set_eviction(load.eviction);
  if (!loaded_) {
    if (!take_in(load.slots) || !mark(load)) return false;
    loaded_ = true;
    progress_ = 0;
  }
  if (owes_review_ && !review_all()) return false;
  awaits_load_ = loaded_ = owes_review_ = false;
  return true;
}

bool ControlTasks::mark(const Load& load) {
  const size_t end_of_observed = load.slots.size() + load.observed.size();
  const size_t total = end_of_observed + load.told_ends.size();
  for (const size_t stop = std::min(progress_ + slice, total); progress_ < stop; ++progress_) {
    if (progress_ < end_of_observed) {
      conflict_marker_.restore(load.observed[progress_ - load.slots.size()]);
    } else {
      const auto [address, told_end] = load.told_ends[progress_ - end_of_observed];
      lease_manager_.load_told_end(address, told_end);
    }
  }
  return progress_ >= total && take_in(load.withhold, total);
}

bool ControlTasks::take_in(std::span<const Slot> slots) {
  LeaseTable& table = lease_manager_.table();
  for (size_t budget = slice; budget != 0 && progress_ < slots.size(); --budget, ++progress_) {
    if (progress_ + 2 * lookahead < slots.size()) {
      lease_manager_.prefetch(slots[progress_ + 2 * lookahead].address);
      prefetch_line(table.key_of(slots[progress_ + 2 * lookahead].client_key()).bucket);
      prefetch_line(&table.at(table.key_of(slots[progress_ + lookahead].address).first()));
    }
    if (table.room() == 0) return false;
    lease_manager_.load(slots[progress_]);
    owes_review_ |= slots[progress_].is_lease();
  }
  return progress_ >= slots.size();
}

}  // namespace leasehold
