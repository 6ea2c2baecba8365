#pragma once

#include "control/cluster/other_clusters.h"
#include "control/server/server.h"

namespace leasehold::daemon {

// Compares each change, and each dry run, with what the other clusters on the same etcd claim.
// Pools that overlap are refused. A reserved address only gets a warning, since clusters may well
// reserve the same address for the same machine.
class ClaimChecker final : private server::ConfigObserver {
 public:
  ClaimChecker(server::Server& server, cluster::OtherClusters& others);
  ~ClaimChecker() override;

 private:
  void review(const config::Config& config, const Snapshot& next,
              std::vector<std::string>& warnings) override;
  void review_hosts(std::span<const std::string> names, const Snapshot& next,
                    std::vector<std::string>& warnings) override;

  server::Server& server_;
  cluster::OtherClusters& others_;
};

// What a cluster claims of a configuration. The pools are sorted and disjoint.
std::vector<Range> pools_of(const config::Config& config);
bool is_given_out(Address reserved, const Snapshot& snapshot);

}  // namespace leasehold::daemon
