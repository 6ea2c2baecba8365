#pragma once

#include "dataplane/leases/packed_bytes.h"
#include "dataplane/leases/slot.h"

namespace leasehold {

// Half a cache line of an index. Keys with different tags get a chain of slots each, so a lookup
// seldom touches a slot but the one that it wants. Those that find no chain free share the last.
class alignas(32) Bucket {
 public:
  SlotId& chain_of(uint8_t tag) {
    return chains_[first_match(bytes_equal_to(tags_, tag) | match_at(shared))];
  }
  // While the shared chain has members, no tag gets a chain: its keys may be among them.
  SlotId& chain_to_join(uint8_t tag) {
    SlotId& chain = chain_of(tag);
    if (&chain != &chains_[shared] || chain != 0) return chain;
    size_t vacant = 0;
    while (chains_[vacant] != 0) ++vacant;
    tags_ = with_byte(tags_, vacant, tag);
    return chains_[vacant];
  }
  std::span<const SlotId> chains() const { return chains_; }

 private:
  static constexpr size_t shared = 5;

  uint64_t tags_ = 0;  // a byte for each chain
  std::array<SlotId, shared + 1> chains_{};
};
static_assert(sizeof(Bucket) == 32);

// A key, with where an index has it.
struct HashedKey {
  uint8_t tag() const { return static_cast<uint8_t>(hash >> 56); }
  // The first slot that may have the key, or 0.
  SlotId first() const { return bucket->chain_of(tag()); }

  uint64_t value = 0;
  uint64_t hash = 0;
  Bucket* bucket = nullptr;
  // What first() was when the index had changed so many times. It has never changed 0 times.
  uint64_t changes = 0;
  Slot* known_first = nullptr;
};

}  // namespace leasehold
