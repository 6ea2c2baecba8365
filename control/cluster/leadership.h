#pragma once

#include "control/cluster/checkpointer.h"
#include "control/cluster/log_follower.h"
#include "control/cluster/log_writer.h"
#include "control/cluster/pool_claim.h"

namespace leasehold::cluster {

// All that the active node has of the cluster, from an election to the end of its leader lease.
class Leadership {
 public:
  // The follower has caught up with `state`, in which this node is the leader. If there is no
  // cluster yet, this founds it from the store. Throws NotLeader.
  Leadership(const config::ClusterConfig& config, const KeySchema& keys, const EtcdAccess& access,
             const Session& session, const Store& store, LogFollower& follower,
             const ClusterState& state, sys::Warnings& warnings);
  ~Leadership();

  const bool is_bootstrap;
  LeaderLease leader_lease;
  PoolClaim claim;
  LogWriter writer;

 private:
  Checkpointer checkpointer_;
  std::optional<sys::PeriodicThread> checkpoints_;
};

}  // namespace leasehold::cluster
