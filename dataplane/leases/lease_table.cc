#include "dataplane/leases/lease_table.h"

#include <bit>
#include <utility>

namespace leasehold {

void LeaseTable::add_chunk(Chunk& chunk) {
  chunks_[chunk_count_++] = &chunk;
  if (size_ == 0) set_bucket_count(chunk_count_ * Chunk::bucket_count);
}

void LeaseTable::set_bucket_count(size_t count) {
  bucket_count_ = count;
  bucket_mask_ = std::bit_ceil(count) - 1;
}

bool LeaseTable::spread() {
  constexpr size_t new_buckets = 64;
  if (bucket_count_ == chunk_count_ * Chunk::bucket_count) return false;
  const size_t first = bucket_count_ - std::bit_floor(bucket_count_);
  set_bucket_count(bucket_count_ + new_buckets);
  for (const Index index : {by_address, by_client}) {
    for (size_t number = first; number < first + new_buckets; ++number) {
      for (const SlotId id : bucket(index, number).chains()) prefetch_line(&at(id));
    }
    for (size_t number = first; number < first + new_buckets; ++number) split(index, number);
  }
  return true;
}

void LeaseTable::split(Index index, size_t number) {
  const Bucket former = std::exchange(bucket(index, number), {});
  for (SlotId id : former.chains()) {
    while (id != 0) {
      Slot& slot = at(id);
      id = next_in(index, slot);
      link(index, slot);
    }
  }
}

void LeaseTable::link(Index index, Slot& slot) {
  if (index == by_client) ++client_index_changes_;
  const HashedKey its = key(index, key_in(index, slot));
  next_in(index, slot) = std::exchange(its.bucket->chain_to_join(its.tag()), id_of(slot));
}

void LeaseTable::unlink(Index index, Slot& slot) {
  if (index == by_client) ++client_index_changes_;
  const HashedKey its = key(index, key_in(index, slot));
  SlotId* from = &its.bucket->chain_of(its.tag());
  while (&at(*from) != &slot) from = &next_in(index, at(*from));
  *from = next_in(index, slot);
}

Slot& LeaseTable::insert(Prefix leased) {
  const SlotId id = vacant_ != 0 ? std::exchange(vacant_, at(vacant_).next_by_address) : end_id_++;
  Slot& slot = at(id);
  slot = {.address = leased.address,
          .chunk = static_cast<uint16_t>(id >> Chunk::slot_bits),
          .use = Use::gone,
          .prefix_length = leased.length};
  link(by_address, slot);
  ++counts_[Use::gone];
  ++size_;
  return slot;
}

void LeaseTable::erase(Slot& slot) {
  set_holder(slot, {}, 0, 0);
  set_pool(slot, nullptr);
  if (slot.use == Use::withheld) leave_withheld(slot);
  unlink(by_address, slot);
  --counts_[slot.use];
  --size_;
  slot.use = Use::vacant;
  slot.next_by_address = std::exchange(vacant_, id_of(slot));
}

[[gnu::flatten, gnu::noinline]] void LeaseTable::set_holder(Slot& slot, const Mac& mac, uint64_t id,
                                                            uint8_t flags) {
  const uint64_t old_key = slot.client_key();
  const uint64_t new_key = (flags & change_flag::keyed_by_id) != 0 ? id : mac.bits();
  if ((flags & change_flag::keyed_by_id) != 0) has_any_keyed_by_id_ = true;
  if (old_key != new_key && old_key != 0) unlink(by_client, slot);
  slot.mac = mac;
  slot.id = id;
  slot.flags = flags;
  if (old_key != new_key && new_key != 0) link(by_client, slot);
}

void LeaseTable::set_use(Slot& slot, Use use, Seconds ends) {
  const Seconds earlier_end = std::exchange(slot.ends, ends);
  if (use != slot.use || !slot.is_lease()) {
    change_use(slot, use);
  } else if (ends < earlier_end) [[unlikely]] {
    Seconds& earliest = earliest_end(id_of(slot));
    earliest = std::min(earliest, ends);
  }
}

[[gnu::flatten, gnu::noinline]] void LeaseTable::change_use(Slot& slot, Use use) {
  leave_use(slot);
  slot.use = use;
  enter_use(slot, slot.ends == 0);
}

void LeaseTable::set_pool(Slot& slot, PoolState* pool) {
  PoolState*& current = membership(id_of(slot)).pool;
  if (current == pool) return;
  leave_use(slot);
  if (current != nullptr) --current->slot_count;
  current = pool;
  slot.is_pooled = pool != nullptr;
  if (current != nullptr) ++current->slot_count;
  enter_use(slot, true);
}

[[gnu::cold, gnu::noinline]] void LeaseTable::set_pinned(Slot& slot, bool is_pinned) {
  if (slot.is_pinned == is_pinned) return;
  const bool is_withheld = slot.use == Use::withheld;
  if (is_withheld) leave_withheld(slot);
  slot.is_pinned = is_pinned;
  if (is_withheld && !is_pinned) enter_queue(withheld_, id_of(slot), false);
}

void LeaseTable::leave_use(Slot& slot) {
  --counts_[slot.use];
  if (slot.use == Use::withheld) [[unlikely]]
    leave_withheld(slot);
  const Chunk::Membership& member = membership(id_of(slot));
  if (member.pool == nullptr) return;
  --member.pool->counts[slot.use];
  if (SlotQueue* queue = member.pool->queue(slot.use)) leave_queue(*queue, member);
}

void LeaseTable::enter_use(Slot& slot, bool at_front) {
  const SlotId id = id_of(slot);
  const Chunk::Membership& member = membership(id);
  if (slot.is_unused()) {
    const Use pooled = slot.has(change_flag::unverified) ? Use::doubtful : Use::free;
    if (slot.use != Use::withheld) {
      slot.use = member.pool != nullptr ? pooled : Use::gone;
    } else if (!slot.is_pinned) {
      enter_queue(withheld_, id, false);
    }
  }
  ++counts_[slot.use];
  if (slot.has_timer()) earliest_end(id) = std::min(earliest_end(id), slot.ends);
  if (member.pool == nullptr) return;
  ++member.pool->counts[slot.use];
  if (SlotQueue* queue = member.pool->queue(slot.use)) enter_queue(*queue, id, at_front);
}

void LeaseTable::leave_queue(SlotQueue& queue, const Chunk::Membership& member) {
  (member.previous != 0 ? membership(member.previous).next : queue.front) = member.next;
  (member.next != 0 ? membership(member.next).previous : queue.back) = member.previous;
}

void LeaseTable::enter_queue(SlotQueue& queue, SlotId id, bool at_front) {
  Chunk::Membership& member = membership(id);
  member.previous = at_front ? 0 : queue.back;
  member.next = at_front ? queue.front : 0;
  (member.previous != 0 ? membership(member.previous).next : queue.front) = id;
  (member.next != 0 ? membership(member.next).previous : queue.back) = id;
}

[[gnu::cold, gnu::noinline]] void LeaseTable::leave_withheld(const Slot& slot) {
  if (slot.is_pinned) return;
  const Chunk::Membership& member = membership(id_of(slot));
  if (id_of(slot) == last_of_round_) last_of_round_ = member.previous;
  leave_queue(withheld_, member);
}

}  // namespace leasehold
