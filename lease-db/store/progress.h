#pragma once

#include "lease-db/store.h"

namespace leasehold::db {

// How far the journal and the compaction have come. Every checkpoint rewrites it.
//
//   1 ... compacted | ... pass_last | ... head
//   in the rows  | being compacted    | gathering for the next pass
//
// A change that a later one has overtaken may never reach the rows.
struct Progress {
  Seq head = 0;
  Seq compacted = 0;
  Seq pass_last = 0;  // equal to `compacted` between passes
  Address pass_next;  // the pass has done the addresses below this one
  uint64_t journal_bytes = 0;
  int64_t wall_ms = 0;  // of the last commit
  Seconds lease_time = 0;
  Seconds last_batch_time = 0;
  Seconds pass_began = 0;
  Seconds gathering_began = 0;

  bool is_passing() const { return pass_last > compacted; }
  size_t backlog() const { return head - compacted; }
  // Whether compaction has yet to come to this change.
  bool is_pending(Seq seq, const ChangeHead& change) const {
    return change.state != State::none && seq > compacted &&
           (seq > pass_last || change.address >= pass_next);
  }
};
static_assert(sizeof(Progress) == 72 && std::has_unique_object_representations_v<Progress>);

// What the database knows of its log.
struct LogState {
  uint64_t salt = 0;        // of the log's records; 0 if the database needs no log
  uint64_t bytes = 0;       // of the log's file, within which its records lie
  uint64_t checkpoint = 0;  // the number of the last commit that the database has

  bool is_in_use() const { return salt != 0; }
};
static_assert(sizeof(LogState) == 24);

}  // namespace leasehold::db
