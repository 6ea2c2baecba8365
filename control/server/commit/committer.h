#pragma once

#include <condition_variable>
#include <mutex>

#include "control/server/commit/commit_timer.h"
#include "control/server/commit/histogram.h"
#include "control/server/commit/write_batch.h"
#include "control/server/worker_pool.h"
#include "lease-db/store.h"

namespace leasehold::server {

struct CommitOptions {
  Replicator* replicator = nullptr;
  bool discards = false;  // for a Server that only reads, beside the store's real writer
  Spool* spool = nullptr;
};

// Group commit. A batch is whatever gathered during the last commit: there is no timer.
class Committer {
 public:
  enum class Outcome : uint8_t { idle, committed, disk_full };

  Committer(Store& store, WorkerPool& worker_pool, const Clock& clock, const Blocker& blocker,
            CommitOptions options);

  // One commit, on the one thread that commits. After `disk_full` it keeps its batch and
  // gathers no more, so the workers' queues fill and they stop answering.
  Outcome step();
  // One step of the store's upkeep, which may have a thread of its own. It is due when its wakeup
  // is signalled, and as time passes.
  Outcome compact();

  // The rest is for any thread. This one returns once the batch is durable.
  void store(WriteBatch batch);
  // Returns at once, with a number that tells its turn.
  uint64_t submit(WriteBatch batch);

  // Returns when there is an event after `seq`, or when the time is up.
  void await_event(Seq seq, std::chrono::milliseconds at_most) const;
  bool is_disk_full() const { return disk_full_; }
  bool is_stalled() const { return timer_.is_stalled() || compact_timer_.is_stalled(); }
  // etcd's part included.
  const Histogram& commit_times() const { return commit_times_; }

 private:
  void gather();
  void stage(Bytes changes);
  void stage(WriteBatch batch);
  void release_replies();
  void announce();

  Store& store_;
  WorkerPool& worker_pool_;
  const Clock& clock_;
  const Blocker& blocker_;
  const CommitOptions options_;
  Buffer buffer_;
  std::vector<ChangeOffset> gathered_;  // of each worker
  uint64_t batches_gathered_ = 0;
  std::atomic<bool> disk_full_{false};
  CommitTimer timer_{clock_};
  CommitTimer compact_timer_{clock_};

  Histogram commit_times_;

  mutable std::mutex mutex_;
  mutable std::condition_variable committed_;
  std::vector<WriteBatch> batches_;
  uint64_t batches_made_ = 0;
  std::atomic<uint64_t> batches_durable_{0};
};

}  // namespace leasehold::server
