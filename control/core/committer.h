#pragma once

#include <condition_variable>
#include <mutex>

#include "control/core/commit_timer.h"
#include "control/core/crew.h"
#include "control/core/histogram.h"
#include "lease-db/store.h"

namespace leasehold {

// What a control thread wants stored, all of it or none.
struct Submission {
  std::vector<std::pair<std::string, std::optional<std::string>>> documents;  // nullopt erases
  Buffer changes;

  void put(std::string key, std::string value) {
    documents.emplace_back(std::move(key), std::move(value));
  }
  void erase(std::string key) { documents.emplace_back(std::move(key), std::nullopt); }
  void add(Change change) {
    changes.insert(changes.end(), change.bytes().begin(), change.bytes().end());
  }
};

// A place that must have each commit before the store does.
class Replicator {
 public:
  virtual ~Replicator() = default;
  virtual void add_document(const std::string& key, const std::optional<std::string>& value) = 0;
  // Returns once those documents and the store's staged changes are safe there, or throws Stopping.
  virtual void replicate(Store& store, Stamp now) = 0;
};

struct CommitOptions {
  Replicator* replicator = nullptr;
  bool discards = false;  // for a Core that only reads, beside the store's real writer
};

// Group commit. A batch is whatever gathered during the last commit: there is no timer.
class Committer {
 public:
  enum class Outcome : uint8_t { idle, committed, disk_full };

  Committer(Store& store, Crew& crew, const Clock& clock, const Waiter& waiter,
            CommitOptions options);

  // One commit, on the one thread that commits. After `disk_full` it keeps its batch and
  // gathers no more, so the workers' queues fill and they stop answering.
  Outcome step();
  // One step of the store's upkeep, which may have a thread of its own. It is due when the bell
  // rings, and as time passes.
  Outcome fold();
  Doorbell& fold_bell() { return fold_bell_; }

  // The rest is for any thread. This one returns once the submission is durable.
  void store(Submission submission);
  // Returns at once, with a number that tells its turn.
  uint64_t submit(Submission submission);

  // Returns when there is an event after `seq`, or when the time is up.
  void await_event(Seq seq, std::chrono::milliseconds at_most);
  bool is_disk_full() const { return disk_full_; }
  bool is_stalled() const { return timer_.is_stalled() || fold_timer_.is_stalled(); }
  // etcd's part included.
  const Histogram& commit_times() const { return commit_times_; }

 private:
  void gather();
  void announce();

  Store& store_;
  Crew& crew_;
  const Clock& clock_;
  const Waiter& waiter_;
  const CommitOptions options_;
  Buffer buffer_;
  std::vector<Ticket> gathered_;  // of each worker
  uint64_t submissions_gathered_ = 0;
  std::atomic<bool> disk_full_{false};
  CommitTimer timer_{clock_};
  CommitTimer fold_timer_{clock_};
  Doorbell fold_bell_;
  Histogram commit_times_;

  std::mutex mutex_;
  std::condition_variable committed_;
  std::vector<Submission> submissions_;
  uint64_t submissions_made_ = 0;
  std::atomic<uint64_t> submissions_durable_{0};
};

}  // namespace leasehold
