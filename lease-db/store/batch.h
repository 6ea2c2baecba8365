#pragma once

#include "lease-db/store.h"

// A batch is the changes of one commit: the unit of the journal, complete in itself.

namespace leasehold::db {

struct BatchHead {
  uint32_t checksum = 0;  // of all that follows it
  uint32_t count = 0;
  Seq first = 0;
  int64_t wall_ms = 0;
  Seconds lease_time = 0;
  uint32_t reserved = 0;

  Seq last() const { return first + count - 1; }
  Stamp stamp() const { return {wall_ms, lease_time}; }
};
static_assert(sizeof(BatchHead) == 32 && std::has_unique_object_representations_v<BatchHead>);

// A view of an encoded batch.
class Batch {
 public:
  static Buffer encode(Seq first, size_t count, Stamp stamp, Bytes changes);

  // Throws Corruption unless the checksum holds.
  explicit Batch(Bytes encoded);
  // Without the cost of the checksum.
  static BatchHead peek(Bytes encoded);

  const BatchHead& head() const { return head_; }
  Bytes bytes() const { return encoded_; }

  // Calls visit(Seq, Change) in order, for as long as it returns true. False if it stopped.
  template <class Visitor>
  bool for_each(Visitor visit) const {
    size_t offset = sizeof head_;
    for (uint32_t index = 0; index < head_.count; ++index) {
      const Change change = change_at(offset);
      if (!visit(head_.first + index, change)) return false;
      offset += change.bytes().size();
    }
    return true;
  }
  // Throws Corruption unless well-formed changes fill it, as many as its head says.
  void check_changes() const;

 private:
  Change change_at(size_t offset) const;
  [[noreturn]] void refuse() const;

  Bytes encoded_;
  BatchHead head_;
};

}  // namespace leasehold::db
