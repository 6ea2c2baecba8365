#pragma once

#include "control/cluster/peers.h"
#include "control/server/server.h"

namespace leasehold::daemon {

// Tells a Server how far the other nodes have come, and replays what they did without it.
class PeerWatch {
 public:
  // Before the server is loaded.
  PeerWatch(server::Server& server, cluster::Peers& peers);

  // For one thread, once it is loaded.
  std::chrono::microseconds step();
  // For any thread.
  bool has_dead_peer() const { return has_dead_peer_; }

 private:
  server::Server& server_;
  cluster::Peers& peers_;
  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::atomic<bool> has_dead_peer_{false};
};

// Logs the leases whose addresses have other holders. Throws ChangeRejected on a full disk.
void replay(server::Server& server, std::vector<server::SpooledChange> changes);

}  // namespace leasehold::daemon
