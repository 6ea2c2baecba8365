#pragma once

#include <condition_variable>
#include <mutex>

#include "control/server/commit/commit_timer.h"
#include "control/server/commit/histogram.h"
#include "control/server/commit/write_behind.h"
#include "control/server/worker_pool.h"
#include "lease-db/store.h"

namespace leasehold::server {

class Publisher;

struct CommitOptions {
  Replicator* replicator = nullptr;
  bool discards = false;  // for a Server that only reads, beside the store's real writer
  // Without a replicator it takes the journal's place. With one, it keeps what is written behind.
  Spool* spool = nullptr;
  uint32_t write_behind_rate = 0;  // of renewals, from which on a replicator's spool is used
};

// Group commit. A batch is whatever gathered during the last commit: there is no timer.
class Committer {
 public:
  enum class Outcome : uint8_t {
    idle,
    committed,
    disk_full,
    spooled,        // renewals were written behind
    awaiting_batch  // idle, but some of those have yet to be replicated
  };

  Committer(Store& store, WorkerPool& worker_pool, const Publisher& publisher, const Clock& clock,
            const Blocker& blocker, CommitOptions options);

  // One commit, on the one thread that commits. After `disk_full` it keeps its batch and
  // gathers no more, so the workers' queues fill and they stop answering.
  Outcome step();
  // Sends what was written behind, on a thread of its own. It is due when its wakeup is signalled.
  void replicate();
  // Commits all that is left, once those two threads have ended.
  void finish();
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
  uint64_t written_behind() const { return write_behind_ ? write_behind_->renewals_taken() : 0; }

 private:
  using Offsets = std::vector<ChangeOffset>;  // one for each worker

  bool stage_next();
  void gather();
  bool write_behind();
  bool stage_and_replicate();
  void stage(Bytes changes);
  void stage(WriteBatch batch);
  bool is_spooling() const { return options_.spool != nullptr && options_.replicator == nullptr; }
  void release_replies();
  void announce();

  Store& store_;
  WorkerPool& worker_pool_;
  const Publisher& publisher_;
  const Clock& clock_;
  const Blocker& blocker_;
  const CommitOptions options_;
  std::optional<WriteBehind> write_behind_;
  Offsets sealed_;               // the end of its batch
  bool writes_through_ = false;  // the next commit, since something in it may not be written behind

  struct {
    Buffer changes;  // it only grows, and `size` bytes of it count
    size_t size = 0;
    std::vector<WriteBatch> batches;
    Offsets offsets;
    uint64_t last_batch = 0;
  } gathered_;
  // How far all is safe once the store has committed what is staged.
  struct {
    Stamp stamp;
    Offsets durable;
    Offsets journaled;
    uint64_t last_batch = 0;
  } staged_;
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
