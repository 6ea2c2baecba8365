#pragma once

#include "control/cluster/leader_lease.h"
#include "control/cluster/log_entry.h"
#include "control/server/commit/write_batch.h"

namespace leasehold::cluster {

// Puts each commit of the active node into etcd, before its own store has it.
class LogWriter final : public server::Replicator {
 public:
  // `head` may lie beyond the store's own position, by an entry that was never finished.
  LogWriter(LeaderLease& leader_lease, const EtcdAccess& access, AppliedPosition head);

  void add_document(const std::string& key, const std::optional<std::string>& value) override;
  // Throws NotLeader.
  void replicate(Store& store, Stamp now) override;

 private:
  void append(std::string_view segment, Seq last_event);

  LeaderLease& leader_lease_;
  EtcdClient client_;
  AppliedPosition position_;
  LogEntryWriter entry_;
};

}  // namespace leasehold::cluster
