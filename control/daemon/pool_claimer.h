#pragma once

#include "control/cluster/pool_claim.h"
#include "control/daemon/claim_checker.h"

namespace leasehold::daemon {

// Keeps the cluster's claim in etcd in step with the server's pools and reservations.
class PoolClaimer final : private server::ConfigObserver {
 public:
  PoolClaimer(server::Server& server, cluster::PoolClaim& claim, cluster::OtherClusters& others);
  ~PoolClaimer() override;

  // Claims the pools in force, or throws ChangeRejected.
  void claim() { check(*server_.config()); }
  // Gives up the ranges that have left the pools, once no lease drains in them.
  void narrow();
  void publish_reservations();

 private:
  void check(const config::Config& next) override;

  server::Server& server_;
  cluster::PoolClaim& claim_;
  ClaimChecker checker_;
  std::optional<uint32_t> published_version_;
  std::weak_ptr<const HostIndex> published_hosts_;  // [dnsmasq] changes them without a version
  std::chrono::steady_clock::time_point next_publication_;
  std::pair<uint32_t, uint64_t> claimed_for_;  // the file's version, and the draining leases
};

}  // namespace leasehold::daemon
