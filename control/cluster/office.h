#pragma once

#include "control/cluster/checkpointer.h"
#include "control/cluster/follower.h"
#include "control/cluster/log_writer.h"
#include "control/cluster/pool_claim.h"

namespace leasehold::cluster {

// All that the active node has of the cluster, from an election to the end of its mandate.
class Office {
 public:
  // The follower has caught up with `state`, in which this node is the leader. If there is no
  // cluster yet, this founds it from the store. Throws Deposed.
  Office(const ClusterConfig& config, const Layout& layout, const etcd::Access& access,
         const Session& session, const Store& store, Follower& follower, const ClusterState& state);
  ~Office();

  const bool is_founding;
  Mandate mandate;
  PoolClaim claim;
  LogWriter writer;

 private:
  Checkpointer checkpointer_;
  std::optional<Duty> checkpoints_;
};

}  // namespace leasehold::cluster
