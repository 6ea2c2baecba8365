#pragma once

#include <map>

#include "control/cluster/claim_keys.h"
#include "control/cluster/leader_lease.h"

namespace leasehold::cluster {

// Tells the other clusters on the same etcd which addresses this one reserves for hosts. Unlike a
// PoolClaim it excludes nobody, so it may follow a change later. For one thread.
class ReservationClaim {
 public:
  ReservationClaim(LeaderLease& leader_lease, const EtcdAccess& access, const std::string& cluster)
      : leader_lease_(leader_lease),
        client_(access, std::chrono::seconds(2)),
        prefix_(reservations_of(cluster)) {}

  // Writes only the keys that differ. Throws NotLeader.
  void publish(std::span<const Address> reserved);

 private:
  void load();

  LeaderLease& leader_lease_;
  EtcdClient client_;
  const std::string prefix_;
  std::map<std::string, std::vector<Range>> published_;  // by key
  Revision revision_ = 0;                                // as of which that holds
};

}  // namespace leasehold::cluster
