#pragma once

#include <functional>
#include <map>

#include "control/cluster/claim_keys.h"

namespace leasehold::cluster {

// What another cluster on the same etcd claims. Each list is sorted and disjoint.
struct ClusterClaims {
  std::vector<Range> pools;
  std::array<std::vector<Range>, reservation_shards> reserved;

  bool reserves(Address address) const;
};

// A copy of the other clusters' claims, for any node and any thread.
class OtherClusters {
 public:
  using ByName = std::map<std::string, ClusterClaims>;

  // Reads the files that `config` names.
  explicit OtherClusters(const config::ClusterConfig& config)
      : own_name_(config.name), access_(config) {}

  // Fetches what has changed since the last time, and then visits. Throws Error.
  void read(const std::function<void(const ByName&)>& visit);

 private:
  void refresh();
  std::vector<Range>* place_of(std::string_view key);

  const std::string own_name_;
  const EtcdAccess access_;
  std::mutex mutex_;
  EtcdClient client_{access_, std::chrono::seconds(1)};
  std::map<std::string, Revision> versions_;  // of the keys in the copy
  ByName claims_;
};

}  // namespace leasehold::cluster
