#pragma once

#include "lease-db/store/commit_queue.h"
#include "lease-db/store/journal.h"
#include "lease-db/store/memtable.h"

namespace leasehold::db {

// The committed changes that the rows do not have yet, by address. For any thread.
//
// Whoever looks into it first enters the commits that have come since the last look, so a commit
// need not. An address is missing only if its last change is in the rows.
class Backlog {
 public:
  explicit Backlog(const CommitQueue& queue) : queue_(queue) {}

  // Starts over with the journal's uncompacted end, in a database whose last commit is
  // `checkpoint`.
  void replay(const Journal& journal, const Progress& progress, uint64_t checkpoint);
  // Must come before commits leave the queue.
  void catch_up();
  // Lets go of all memory, unless there has been a change after that one.
  void forget_through(Seq compacted);

  // Returns action(Memtable&). The commit of a partial change may be waiting, so be brief.
  template <class Action>
  auto with_table(Action action) {
    const std::scoped_lock lock(mutex_);
    enter_commits();
    return action(table_);
  }

 private:
  void enter_commits();
  void enter(Bytes batch, const Progress& progress);

  const CommitQueue& queue_;
  std::mutex mutex_;
  Memtable table_;
  uint64_t last_commit_ = 0;
  Seq head_ = 0;
};

}  // namespace leasehold::db
