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

// Where a change is in the journal.
struct Place {
  Seq batch = 0;  // its first change
  uint32_t index = 0;
  uint32_t offset = 0;

  Seq seq() const { return batch + index; }
};

// A view of an encoded batch.
class Batch {
 public:
  // Throws Damage unless the checksum holds.
  explicit Batch(Bytes encoded);
  // Without the cost of the checksum.
  static BatchHead peek(Bytes encoded);

  const BatchHead& head() const { return head_; }
  Bytes bytes() const { return encoded_; }

  // Calls visit(Place, Change) in order, for as long as it returns true. False if it stopped.
  template <class Visitor>
  bool for_each(Visitor visit) const {
    for (Place place{head_.first, 0, sizeof head_}; place.index < head_.count; ++place.index) {
      const Change change = change_at(place.offset);
      if (!visit(place, change)) return false;
      place.offset += change.bytes().size();
    }
    return true;
  }

 private:
  Change change_at(size_t offset) const;

  Bytes encoded_;
  BatchHead head_;
};

class BatchBuilder {
 public:
  explicit BatchBuilder(Seq first) { restart(first); }

  void restart(Seq first);
  Place add(Change change);
  // May be called again, after more changes too. Valid until the next call of any of these three.
  Bytes seal(Stamp stamp);

  Seq first() const { return head_.first; }
  size_t count() const { return head_.count; }
  size_t change_bytes() const { return encoded_.size() - sizeof head_; }
  Bytes changes() const { return Bytes(encoded_).subspan(sizeof head_); }
  Change at(Place place) const { return Change(&encoded_[place.offset]); }

 private:
  BatchHead head_;
  Buffer encoded_;
};

}  // namespace leasehold::db
