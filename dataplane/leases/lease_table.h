#pragma once

#include "base/prefetch.h"
#include "dataplane/leases/chunk.h"
#include "dataplane/leases/pool_state.h"

namespace leasehold {

// One worker's slots, found by address and by client, and queued in their pools.
//
// Both indexes use linear hashing: they grow by splitting one bucket at a time into memory that
// came with a chunk, so the table never stops to rehash and a slot never moves.
class LeaseTable {
 public:
  static constexpr size_t max_chunks = 1024;

  // The seed keeps a client from choosing keys that share a bucket.
  explicit LeaseTable(uint64_t seed) : seed_(seed) {}

  // The table borrows the chunk for as long as it lives. It needs one before any lookup.
  void add_chunk(Chunk& chunk);
  // Splits some of the buckets that new chunks made room for. False if there were none.
  bool spread();
  size_t room() const {
    return chunk_count_ * Chunk::slot_count - size_ - (chunk_count_ != 0 ? 1 : 0);
  }
  size_t chunk_count() const { return chunk_count_; }
  const UseCounts& counts() const { return counts_; }

  // A key is good until the next spread().
  HashedKey key_of(Address address) const { return key(by_address, condense(address)); }
  HashedKey key_of(uint64_t client_key) const { return key(by_client, client_key); }
  void set_key(HashedKey& client, uint64_t client_key) const {
    const HashedKey found = key_of(client_key);
    client.value = found.value;
    client.hash = found.hash;
    client.bucket = found.bucket;
    client.changes = 0;
  }

  [[gnu::flatten, gnu::noinline]] Slot* find(Address address) const {
    for (SlotId id = key_of(address).first(); id != 0; id = at(id).next_by_address) {
      if (at(id).address == address) return &at(id);
    }
    return nullptr;
  }
  // Spares later lookups by a client's key the bucket. Returns the first slot that may have it.
  const Slot& look_ahead(HashedKey& client) const {
    client.changes = client_index_changes_;
    return *(client.known_first = &at(client.first()));
  }
  // The same slot; or slot 0, which is always vacant.
  Slot& first_of(const HashedKey& client) const {
    if (client.changes == client_index_changes_) [[likely]]
      return *client.known_first;
    return look_up(client);
  }
  bool is_only_one_of(const HashedKey& client, const Slot& slot) const {
    return slot.next_by_client == 0 && &first_of(client) == &slot;
  }
  // A client mostly names the one address that it has, and that slot is in the cache by then.
  Slot* find(Address address, const HashedKey& client) const {
    Slot& first = first_of(client);
    if (first.address == address && first.use != Use::vacant) [[likely]]
      return &first;
    return find(address);
  }

  // The visitor may change or erase the slot that it is given, and no other.
  template <class Visitor>
  void for_each_of_client(const HashedKey& client, Visitor visit) const {
    for (Slot* slot = &first_of(client);;) {
      const SlotId next = slot->next_by_client;
      if (slot->client_key() == client.value && slot->use != Use::vacant) [[likely]]
        visit(*slot);
      if (next == 0) [[likely]]
        return;
      slot = &at(next);
    }
  }
  template <class Visitor>
  void for_each_of_client(uint64_t client_key, Visitor visit) const {
    for_each_of_client(key_of(client_key), visit);
  }

  void prefetch_membership(SlotId id) const { prefetch_line(&membership(id)); }

  // Needs room(). The new slot is `gone`, in no pool, with no holder.
  Slot& insert(Prefix leased);
  void erase(Slot& slot);
  void set_holder(Slot& slot, const Mac& mac, uint64_t id, uint8_t flags);
  // Moves it to the back of its new queue; with an end of 0, to the front.
  void set_use(Slot& slot, Use use, Seconds ends);
  // Moves it to the front of its queue in that pool, which may be null.
  void set_pool(Slot& slot, PoolState* pool);
  PoolState* pool_of(const Slot& slot) const { return membership(id_of(slot)).pool; }
  SlotId next_in_queue(SlotId id) const { return membership(id).next; }

  void set_pinned(Slot& slot, bool is_pinned);
  // The withheld slots that are not pinned wait in one queue, whatever their pools. A round is
  // those that were in it at begin_round(). The front of the round is null once they have all left.
  void begin_round() { last_of_round_ = withheld_.back; }
  Slot* front_of_round() const { return last_of_round_ != 0 ? &at(withheld_.front) : nullptr; }
  bool has_any_in_rounds() const { return withheld_.front != 0; }

  // A lease is held to the latest end that was ever promised. This is the last that was.
  Seconds told_end(const Slot& lease) const {
    return lease.has(change_flag::shortened) ? membership(id_of(lease)).previous : lease.ends;
  }
  void shorten(Slot& lease, Seconds told_end) {
    lease.flags |= change_flag::shortened;
    membership(id_of(lease)).previous = told_end;
  }
  // If not, every slot that has a holder is listed under a MAC.
  bool has_any_keyed_by_id() const { return has_any_keyed_by_id_; }

  Slot& at(SlotId id) const {
    return chunks_[id >> Chunk::slot_bits]->slots[id % Chunk::slot_count];
  }
  // No slot at or above this id was ever used.
  SlotId end_id() const { return end_id_; }
  // No timer in the block of this slot ends earlier.
  Seconds& earliest_end(SlotId id) const {
    return chunks_[id >> Chunk::slot_bits]
        ->earliest_end[id % Chunk::slot_count / Chunk::block_size];
  }

 private:
  enum Index : uint8_t { by_address, by_client };

  static uint64_t key_in(Index index, const Slot& slot) {
    return index == by_address ? condense(slot.address) : slot.client_key();
  }
  static SlotId& next_in(Index index, Slot& slot) {
    return index == by_address ? slot.next_by_address : slot.next_by_client;
  }
  Bucket& bucket(Index index, size_t number) const {
    return chunks_[number / Chunk::bucket_count]->buckets[index][number % Chunk::bucket_count];
  }
  HashedKey key(Index index, uint64_t value) const {
    const uint64_t hash = scatter(fibonacci(value ^ seed_));
    const size_t number = hash & bucket_mask_;
    return {value, hash,
            &bucket(index, number < bucket_count_ ? number : number & bucket_mask_ >> 1)};
  }
  [[gnu::noinline]] Slot& look_up(const HashedKey& client) const { return at(client.first()); }
  SlotId id_of(const Slot& slot) const {
    const auto offset = static_cast<SlotId>(&slot - chunks_[slot.chunk]->slots.data());
    return SlotId{slot.chunk} << Chunk::slot_bits | offset;
  }
  Chunk::Membership& membership(SlotId id) const {
    return chunks_[id >> Chunk::slot_bits]->memberships[id % Chunk::slot_count];
  }

  void set_bucket_count(size_t count);
  void split(Index index, size_t number);
  void link(Index index, Slot& slot);
  void unlink(Index index, Slot& slot);
  void change_use(Slot& slot, Use use);
  void leave_use(Slot& slot);
  void enter_use(Slot& slot, bool at_front);
  void leave_queue(SlotQueue& queue, const Chunk::Membership& member);
  void enter_queue(SlotQueue& queue, SlotId id, bool at_front);
  void leave_withheld(const Slot& slot);

  uint64_t seed_;
  size_t bucket_count_ = 0;
  size_t bucket_mask_ = 0;
  size_t chunk_count_ = 0;
  size_t size_ = 0;
  uint64_t client_index_changes_ = 1;
  SlotId end_id_ = 1;
  SlotId vacant_ = 0;  // a list, through next_by_address
  bool has_any_keyed_by_id_ = false;
  SlotQueue withheld_;
  SlotId last_of_round_ = 0;
  UseCounts counts_;
  std::array<Chunk*, max_chunks> chunks_{};
};

}  // namespace leasehold
