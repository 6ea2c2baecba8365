#pragma once

#include <memory>
#include <optional>

#include "control/services/service.h"

namespace leasehold::services {

class Bindings;

// Answers the leasequeries that the workers pass on. A worker could give only part of an answer: a
// client's leases may lie with several, and they keep no switch port.
class LeasequeryService final : public Service {
 public:
  explicit LeasequeryService(server::ServerControl& server);
  ~LeasequeryService() override;

  void start() override;
  void stop() override { thread_.reset(); }
  // Answers those that wait.
  void step();

 private:
  server::ServerControl& server_;
  std::unique_ptr<Bindings> bindings_;  // only while [leasequery] allows anybody
  std::optional<sys::PeriodicThread> thread_;
};

}  // namespace leasehold::services
