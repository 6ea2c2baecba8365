#pragma once

#include "control/cluster/pool_claim.h"
#include "control/server/server.h"

namespace leasehold::daemon {

// Keeps the cluster's claim in etcd in step with the server's pools.
class PoolClaimer final : private server::ConfigObserver {
 public:
  PoolClaimer(server::Server& server, cluster::PoolClaim& claim);
  ~PoolClaimer() override;

  // Claims the pools in force, or throws ChangeRejected.
  void claim() { check(*server_.config()); }
  // Gives up the ranges that have left the pools, once no lease drains in them.
  void narrow();

 private:
  void check(const config::Config& next) override;

  server::Server& server_;
  cluster::PoolClaim& claim_;
  std::pair<uint32_t, uint64_t> claimed_for_;  // the file's version, and the draining leases
};

}  // namespace leasehold::daemon
