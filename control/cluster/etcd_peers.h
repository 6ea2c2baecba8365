#pragma once

#include "control/cluster/leader_lease.h"
#include "control/cluster/peers.h"
#include "dataplane/engine/clock.h"

namespace leasehold::cluster {

// Reads the nodes' records and the inbox for the leader, and keeps the records tidy.
class EtcdPeers final : public Peers {
 public:
  EtcdPeers(LeaderLease& leader_lease, const EtcdAccess& access, const Clock& clock,
            std::string own_store);

  // Gives etcd the records that it has lost, and those of nodes that were declared dead without it.
  void restore(std::span<const MemberRecord> remembered, const ClusterState& state);
  Report read() override;
  void acknowledge() override;

 private:
  void tidy(const ClusterState& state, Revision read_at);

  LeaderLease& leader_lease_;
  const KeySchema& keys_ = leader_lease_.keys;
  EtcdClient client_;
  const Clock& clock_;
  const std::string own_store_;
  std::vector<KeyValue> inbox_;  // as last read
};

}  // namespace leasehold::cluster
