#pragma once

#include "control/cluster/reservation_claim.h"

namespace leasehold::cluster {

// The addresses that this cluster may lease, which no other on the same etcd may claim. One thread
// at a time uses it. Its changes throw NotLeader.
class PoolClaim {
 public:
  PoolClaim(LeaderLease& leader_lease, const EtcdAccess& access);

  // Adds to the claim, or throws ChangeRejected and names the clusters that are in the way.
  void widen(std::vector<Range> wanted);
  // Lets go of all else.
  void narrow(std::vector<Range> kept);
  // Since the last narrowing. A change that widened it may have been refused afterwards.
  bool has_grown() const { return has_grown_; }

  ReservationClaim reservations;

 private:
  bool put(const std::vector<Range>& ranges, std::vector<Compare> when);

  LeaderLease& leader_lease_;
  EtcdClient client_;
  std::vector<Range> held_;
  std::atomic<bool> has_grown_{false};
};

}  // namespace leasehold::cluster
