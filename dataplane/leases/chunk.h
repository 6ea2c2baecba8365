#pragma once

#include <memory>

#include "dataplane/leases/bucket.h"

namespace leasehold {

struct PoolState;

// The unit by which a lease table grows. Control allocates it and hands it to the worker.
struct Chunk {
  static constexpr unsigned slot_bits = 16;
  static constexpr size_t slot_count = size_t{1} << slot_bits;
  static constexpr size_t bucket_count = slot_count / 2;
  static constexpr size_t block_size = 64;  // slots that share one entry of `earliest_end`

  // What a renewal does not touch.
  struct Membership {
    PoolState* pool = nullptr;
    SlotId previous = 0;  // a lease is in no queue; a shortened one has its told end here
    SlotId next = 0;
  };

  std::array<Slot, slot_count> slots;
  std::array<std::array<Bucket, bucket_count>, 2> buckets;  // by address, by client
  std::array<Membership, slot_count> memberships;
  std::array<Seconds, slot_count / block_size> earliest_end;

  Chunk() { earliest_end.fill(infinite); }

  // Aligned for transparent huge pages, which spare a random lookup its TLB miss.
  static void* operator new(size_t size);
  static void operator delete(void* memory);
};

}  // namespace leasehold
