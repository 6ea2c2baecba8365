#pragma once

#include "control/cluster/checkpointer.h"
#include "control/cluster/etcd_peers.h"
#include "control/cluster/log_follower.h"
#include "control/cluster/log_writer.h"
#include "control/cluster/membership.h"
#include "control/cluster/pool_claim.h"

namespace leasehold::cluster {

// What a node has of its cluster for as long as it runs.
struct NodeContext {
  const config::ClusterConfig& config;
  const KeySchema& keys;
  const EtcdAccess& access;
  const Session& session;
  const Store& store;
  const Clock& clock;
  sys::Warnings& warnings;
  LogFollower& follower;
  const Membership& membership;
};

// All that the active node has of the cluster, from an election to the end of its leader lease.
class Leadership {
 public:
  // This node is the leader in `state`. Either it `founds` the cluster from its store, or the
  // follower has caught up. Throws NotLeader.
  Leadership(const NodeContext& node, const ClusterState& state, bool founds);
  ~Leadership();

  void raise_format() { checkpointer_.raise_format(); }

  const bool is_bootstrap;  // its store has been in no cluster before
  LeaderLease leader_lease;
  PoolClaim claim;
  EtcdPeers peers;
  LogWriter writer;

 private:
  Checkpointer checkpointer_;
  std::optional<sys::PeriodicThread> checkpoints_;
};

}  // namespace leasehold::cluster
