#pragma once

#include "control/cluster/key_schema.h"
#include "control/cluster/log_entry.h"
#include "control/server/commit/commit_timer.h"
#include "control/server/lease_clock.h"

namespace leasehold::cluster {

// The local disk took no more.
class DiskFull : public Error {
 public:
  DiskFull() : Error("its disk is full") {}
};

// Keeps a standby's store and lease clock in step with the cluster. It is then the store's writer.
class LogFollower {
 public:
  LogFollower(const KeySchema& keys, const EtcdAccess& access, Store& store,
              server::LeaseClock& clock, std::string data_dir);

  // Throws Error if following would lose what only this store has.
  void check_same_cluster(const ClusterState& state) const;
  // Set if the cluster was founded anew from a store that lacked this one's later events.
  std::optional<Seq> last_shared_event(const ClusterState& state) const;
  bool is_member_of(const ClusterState& state) const;
  bool is_behind(const ClusterState& state) const;
  // That a cluster could be founded from.
  bool has_data() const;
  // Commits the batch, and whatever else is staged. Throws DiskFull.
  void write(server::WriteBatch batch);
  // Takes one step towards the head, and tells whether it is there. Throws EtcdError, DiskFull.
  bool advance(const ClusterState& state);
  // For a store that is to found the cluster.
  AppliedPosition begin_founding();
  // After this node has been the writer of the log.
  void resume();
  // For any thread: whether a commit has been waiting for the disk for some seconds.
  bool is_stalled() const { return timer_.is_stalled(); }

 private:
  bool is_predecessor_of(const Checkpoint& checkpoint) const;
  void load(const Checkpoint& checkpoint);
  [[noreturn]] void report_gap(const Checkpoint& known);
  bool replay(LogPosition head);
  void apply(const KeyValue& segment);
  void follow_clock(const ClusterState& state);
  void follow_clock(Stamp entry);
  void keep_up(Stamp now);
  void commit(Stamp stamp);

  const KeySchema& keys_;
  EtcdClient client_;
  Store& store_;
  server::LeaseClock& clock_;
  const std::string data_dir_;
  std::optional<AppliedPosition> position_;
  LogPosition read_;  // beyond the position while an entry is not whole
  LogEntryReader reader_;
  size_t segments_per_read_ = 16;
  server::CommitTimer timer_{clock_};
  bool knows_the_time_ = false;
  int64_t last_told_time_ms_ = 0;
  int64_t writers_skew_ms_;  // the last entry's lease time less its wall time
};

}  // namespace leasehold::cluster
