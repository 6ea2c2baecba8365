#pragma once

#include "control/cluster/mandate.h"

namespace leasehold::cluster {

// The addresses that this cluster may lease, which no other on the same etcd may claim. One thread
// at a time uses it. Both calls throw Deposed.
class PoolClaim {
 public:
  PoolClaim(Mandate& mandate, const etcd::Access& access);

  // Adds to the claim, or throws Refused and names the clusters that are in the way.
  void widen(std::vector<Range> wanted);
  // Lets go of all else.
  void narrow(std::vector<Range> kept);

 private:
  bool put(const std::vector<Range>& ranges, std::vector<etcd::Condition> when);

  Mandate& mandate_;
  etcd::Client client_;
  std::vector<Range> held_;
};

}  // namespace leasehold::cluster
