#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "lease-db/store/commit.h"

namespace leasehold::db {

// The commits that are durable and that LMDB may not have yet. For any thread.
//
// A commit leaves only after LMDB has it, so a reader that looks here first and in LMDB second
// misses none.
class CommitQueue {
 public:
  // The store as of its last commit.
  struct Tip {
    uint64_t commit = 0;
    Seq head = 0;
    Stamp stamp;
    Seconds last_batch_time = 0;
  };
  struct Depth {
    uint64_t bytes = 0;
    std::optional<Seconds> since;  // none if the queue is empty
  };

  // Empties it, for a database that has all there is.
  void restart(uint64_t commit, const Progress& progress);
  void push(std::shared_ptr<const Commit> commit);
  void drop_through(uint64_t number);

  Tip tip() const;
  Depth depth() const;
  Commits after_commit(uint64_t number) const;
  // Those with a change after that one.
  Commits after_event(Seq seq) const;
  Commits with_documents() const;
  // A commit that bypasses the log is in LMDB a moment before it is here. This waits for that.
  void await(uint64_t number) const;

 private:
  struct Item {
    std::shared_ptr<const Commit> commit;
    Seq head;  // after it
  };

  mutable std::mutex mutex_;
  mutable std::condition_variable pushed_;
  std::deque<Item> items_;
  Tip tip_;
  uint64_t bytes_ = 0;
};

}  // namespace leasehold::db
