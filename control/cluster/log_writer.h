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
  void replicate(Store::StagedChanges changes, Stamp now) override;
  void stage_position(Store& store) override { position_.stage(store); }
  Seconds withheld_until() override;
  // As this node's record in etcd has it.
  void set_withheld_until(Seconds time) { withheld_until_ = time; }
  void set_format(uint32_t format) { has_first_format_ = format == first_format; }

 private:
  void append(std::string_view segment, Seq last_event);

  LeaderLease& leader_lease_;
  EtcdClient client_;
  AppliedPosition position_;
  LogEntryWriter entry_;
  std::atomic<Seconds> withheld_until_{0};
  std::atomic<bool> has_first_format_{true};
};

}  // namespace leasehold::cluster
