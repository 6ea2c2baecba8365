#pragma once

#include <mutex>

#include "control/cluster/etcd.h"
#include "control/sys/periodic_thread.h"

namespace leasehold::cluster {

// This node's lease in etcd, which a thread of its own keeps alive, and replaces once it has ended.
class Session {
 public:
  Session(const EtcdAccess& access, Seconds time);

  // It is not kept alive while `is_stalled`, so that a hung disk costs the node its place.
  void open(std::function<bool()> is_stalled);
  // Revokes the lease, so that a standby need not wait for it.
  void close();

  // 0 while there is none that is sure to be alive.
  EtcdLeaseId current() const;
  // How long etcd will keep this lease at the least. It is counted from when the last keep-alive
  // that succeeded was sent, on a clock that runs while the process is stopped or suspended.
  std::chrono::milliseconds time_left(EtcdLeaseId lease) const;
  // Why there is none.
  std::string trouble() const;

 private:
  std::chrono::microseconds renew();
  std::chrono::microseconds fail(std::string trouble);

  EtcdClient client_;
  const std::chrono::seconds time_;
  mutable std::mutex mutex_;
  EtcdLease lease_;
  std::chrono::milliseconds ends_{};
  std::string trouble_;
  std::optional<sys::PeriodicThread> thread_;
};

}  // namespace leasehold::cluster
