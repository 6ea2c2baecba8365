#pragma once

#include "lease-db/store/compaction.h"
#include "lease-db/store/log_demand.h"
#include "lease-db/store/log_space.h"

namespace leasehold::db {

// Writes commits to the log, and moves them from there to LMDB: that is a checkpoint.
//
// A commit takes no lock that a checkpoint holds for long. Only when the log has no room for it, or
// the backlog is at its limit, does it wait for LMDB and write there itself.
class StoreWriter {
 public:
  StoreWriter(Contents& contents, const StoreOptions& options);

  // Migrates an older format too. On a full disk it is left to a later commit.
  void begin_log();

  // For the committing thread. They return false if the disk is full.
  bool commit(std::shared_ptr<const Commit> commit);
  bool replace(const Store::Origin& origin, const std::function<void(const Store::Filling&)>& fill);
  bool close();

  // For any thread.
  bool is_log_filling() const;
  bool needs_upkeep(Seconds now) const;
  bool upkeep(Stamp now);
  size_t backlog() const;

 private:
  // One transaction. It always takes the commits that are in the queue.
  struct Plan {
    Seconds now = 0;
    std::optional<Compaction::Pace> compaction;
    std::shared_ptr<const Commit> bypass;  // a further commit, which is not in the log
    std::optional<LogState> log;           // its salt and size from now on
  };

  bool make_way(const Commit& commit);
  bool append_to_log(const Commit& commit);
  bool bypass_log(std::shared_ptr<const Commit> commit);
  void try_to_begin_log();
  LogState fit_log_to_load(Stamp now, bool may_grow);

  bool checkpoint(const Plan& plan);
  void write(const Plan& plan);
  void write_trim(Seconds now);
  bool unless_disk_full(const std::function<void()>& write) const;

  Contents& contents_;
  const Schema& schema_ = contents_.schema;
  const uint64_t max_log_bytes_;
  LogSpace space_;
  LogDemand demand_;
  uint64_t salt_ = 0;  // the committing thread's; 0 while it may not write the log
  std::atomic<bool> is_disk_full_{false};
  std::atomic<Seq> compacted_;

  // Held for each write to LMDB. What follows changes only once that has succeeded.
  mutable std::mutex mutex_;
  Progress progress_;
  LogState log_;
  Compaction compaction_;
};

}  // namespace leasehold::db
