#pragma once

#include "control/cluster/compactor.h"
#include "control/cluster/event_archive.h"

namespace leasehold::cluster {

// Keeps the cluster's share of etcd bounded: it writes the store's state as a checkpoint,
// archives the events, deletes the log that two checkpoints have overtaken, and compacts. All calls
// throw NotLeader.
class Checkpointer {
 public:
  Checkpointer(LeaderLease& leader_lease, const EtcdAccess& access, const Store& store,
               uint64_t log_bytes, sys::Warnings& warnings);

  // Starts the cluster from the store, which nobody writes meanwhile.
  void found(Predecessor predecessor);
  void resume(Checkpoint latest);
  // Does whatever is due.
  void step();
  // For any thread. The next step shuts out the nodes of earlier formats.
  void raise_format() { may_raise_format_ = true; }

 private:
  bool is_due(LogPosition now) const;
  Checkpoint write_parts(const AppliedPosition& position);
  void put(Checkpoint next, Revision unchanged_since);
  void delete_overtaken();

  LeaderLease& leader_lease_;
  const KeySchema& keys_ = leader_lease_.keys;
  EtcdClient client_;
  const Store& store_;
  const uint64_t log_bytes_;
  ArchiveWriter archive_;
  Compactor compactor_;
  uint64_t part_bytes_ = 0;  // of all checkpoints that it has written
  Checkpoint latest_;
  std::atomic<bool> may_raise_format_{false};
  std::chrono::steady_clock::time_point next_tidying_;
};

}  // namespace leasehold::cluster
