#pragma once

#include <optional>

#include "control/services/neighbours/listener.h"
#include "control/services/service.h"

namespace leasehold::services {

// Gives the server's NeighbourMonitor its sockets and its thread.
class NeighbourService final : public Service {
 public:
  // Throws Error if it cannot listen on this network.
  NeighbourService(server::ServerControl& server, sys::Warnings& warnings, const Network& network);
  ~NeighbourService() override { stop(); }

  void start() override;
  void stop() override;
  void follow(const Network& network) override;

 private:
  server::ServerControl& server_;
  sys::Warning warning_;
  SocketProber prober_;
  std::optional<NeighbourListener> listener_;
  std::optional<sys::PeriodicThread> thread_;
};

}  // namespace leasehold::services
