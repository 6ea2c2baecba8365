#pragma once

#include <memory>

#include "dataplane/leases/counter.h"
#include "dataplane/leases/slot.h"
#include "dataplane/snapshot/topology.h"

namespace leasehold {

// A queue of slots, the oldest at the front. The links are in the LeaseTable.
struct SlotQueue {
  SlotId front = 0;
  SlotId back = 0;
};

// How many slots are in each use.
class UseCounts {
 public:
  Counter& operator[](Use use) { return counts_[static_cast<size_t>(use)]; }
  uint64_t operator[](Use use) const { return counts_[static_cast<size_t>(use)].get(); }

 private:
  std::array<Counter, static_cast<size_t>(Use::count_)> counts_;
};

// Goes once round a pool in search of addresses that have no slot. That is how a pool of any size
// costs no memory. IPv6 addresses come in an order that cannot be guessed (RFC 8415 §13.1).
class PoolCursor {
 public:
  PoolCursor(const Pool& pool, uint64_t seed);

  // None at the end of the round.
  std::optional<Prefix> peek();
  // For prefetching: what is so many steps ahead, if that is in the pool.
  Address guess(uint64_t steps) const { return address_at(offset_at(position_ + steps)); }
  void advance() {
    ++position_;
    --left_;
  }
  // Goes round once more, from where it stands.
  void start_round() { left_ = mask_ + 1; }

 private:
  uint64_t shuffled(uint64_t position) const;
  uint64_t offset_at(uint64_t position) const {
    return key_ != 0 ? shuffled(position) : position & mask_;
  }
  Address address_at(uint64_t offset) const {
    return Address(first_.bits() + (Uint128{offset} << step_bits_));
  }

  Address first_;
  uint64_t size_;
  uint64_t mask_;
  uint64_t key_;  // 0 for the natural order
  uint64_t position_ = 0;
  uint64_t left_ = 0;
  unsigned step_bits_;
  uint8_t prefix_length_;
};

// What changes in a pool. Only the link's owner writes it.
struct alignas(64) PoolState {
  PoolState(const Pool& pool, uint64_t seed) : cursor(pool, seed) {}

  SlotQueue free;  // in the order of reuse
  SlotQueue doubtful;
  SlotQueue offered;
  SlotQueue declined;
  SlotQueue observed;
  UseCounts counts;
  uint64_t slot_count = 0;

  PoolCursor cursor;
  uint64_t searched_serial = ~uint64_t{0};  // a new snapshot may have unreserved an address

  // Newcomers that were turned away, counted by the second.
  Seconds refused_at = 0;
  uint32_t refusals = 0;
  Seconds crowded_until = 0;

  SlotQueue relays;

  // Of the ProbedAddresses.
  Seconds wanted_at = 0;
  Seconds refresh_at = 0;  // 0 for never

  // Null for a use that is not queued.
  SlotQueue* queue(Use use) {
    switch (use) {
      case Use::free: return &free;
      case Use::doubtful: return &doubtful;
      case Use::observed: return &observed;
      case Use::offered: return &offered;
      case Use::declined: return &declined;
      case Use::relay: return &relays;
      default: return nullptr;
    }
  }
};

// The state of each pool of one topology. A pool that stays as it is keeps its state.
class PoolStates {
 public:
  PoolStates(std::shared_ptr<const Topology> topology, const PoolStates* previous, uint64_t seed);

  PoolState& operator[](const Pool& pool) const { return *states_[pool.index]; }
  PoolState* of(const Pool* pool) const { return pool != nullptr ? &(*this)[*pool] : nullptr; }

  // The states that the previous topology had and this one has not, with their owners.
  struct Closed {
    std::shared_ptr<PoolState> state;
    unsigned owner;
  };
  std::span<const Closed> closed() const { return closed_; }

 private:
  std::shared_ptr<const Topology> topology_;
  std::vector<std::shared_ptr<PoolState>> states_;
  std::vector<Closed> closed_;
};

}  // namespace leasehold
