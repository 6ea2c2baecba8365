#pragma once

#include "control/cluster/etcd.h"
#include "control/sys/warnings.h"

namespace leasehold::cluster {

// Has etcd drop its history of deleted and overwritten values. Newer releases of etcd let only root
// ask for that. It then sees whether etcd compacts by itself, and warns if the history grows.
class Compactor {
 public:
  // How far the writing has come. The bytes are this cluster's, counted from any start.
  struct Mark {
    Revision revision = 0;
    uint64_t bytes = 0;
  };

  Compactor(EtcdClient& client, sys::Warnings& warnings, uint64_t log_bytes)
      : client_(client), warning_(warnings, "etcd-history"), log_bytes_(log_bytes) {}

  // A failure of etcd is only logged.
  void compact(Mark now);
  bool is_warning() const { return is_warning_; }

 private:
  bool has_grown(Mark now);

  EtcdClient& client_;
  sys::Warning warning_;
  const uint64_t log_bytes_;
  std::optional<Mark> kept_since_;  // none while this node may compact
  bool is_warning_ = false;
};

}  // namespace leasehold::cluster
