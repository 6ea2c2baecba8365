#pragma once

#include "lease-db/store.h"

namespace leasehold::db {

// How far the journal and the folding have come. Every checkpoint rewrites it.
//
//   1 ... folded | ... sweep_last | ... head
//   in the rows  | being swept    | gathering for the next sweep
//
// A change that a later one has overtaken may never reach the rows.
struct Progress {
  Seq head = 0;
  Seq folded = 0;
  Seq sweep_last = 0;  // equal to `folded` between sweeps
  Address sweep_next;  // the sweep has done the addresses below this one
  uint64_t journal_bytes = 0;
  int64_t wall_ms = 0;  // of the last commit
  Seconds lease_time = 0;
  Seconds last_batch_time = 0;
  Seconds sweep_began = 0;
  Seconds gathering_began = 0;

  bool is_sweeping() const { return sweep_last > folded; }
  size_t backlog() const { return head - folded; }
  // Whether folding has yet to come to this change.
  bool is_pending(Seq seq, const ChangeHead& change) const {
    return change.state != State::none && seq > folded &&
           (seq > sweep_last || change.address >= sweep_next);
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
