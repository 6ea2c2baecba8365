#pragma once

#include <deque>

#include "control/cluster/leader_lease.h"

// The archive is a copy in etcd of the journal's newest events, up to the latest checkpoint. A node
// that loads a checkpoint fills its journal from it. Nothing else depends on it, so it may be
// missing or have gaps.

namespace leasehold::cluster {

// One value of the archive. Its key says all this, so a list of the keys is the archive's index.
struct ArchiveChunk {
  Seq first = 0;
  Seq last = 0;
  uint64_t wall_s = 0;  // of the last event
  uint64_t bytes = 0;
};

// For the active node's checkpoint thread. All calls throw NotLeader.
class ArchiveWriter {
 public:
  ArchiveWriter(LeaderLease& leader_lease, EtcdClient& client, const Store& store,
                uint64_t log_bytes);

  // Takes up the archive of this founding, and deletes any other.
  void open(const std::string& founding);
  // Adds one chunk of the events up to `last`. False if none was left to add.
  bool extend(Seq last);
  // Deletes the chunks that are beyond the archive's size or the journal's age.
  void trim();
  uint64_t written_bytes() const { return written_bytes_; }

 private:
  LeaderLease& leader_lease_;
  EtcdClient& client_;
  const Store& store_;
  const uint64_t max_bytes_;
  std::string prefix_;
  std::deque<ArchiveChunk> chunks_;
  Seq next_ = 1;
  uint64_t written_bytes_ = 0;
};

// Visits, in order, the unbroken run of archived events that ends where the checkpoint's replay
// begins. Throws EtcdError.
void read_archive(EtcdClient& client, const KeySchema& keys, const Checkpoint& checkpoint,
                  const Store::EventVisitor& visit);

}  // namespace leasehold::cluster
