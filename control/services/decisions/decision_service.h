#pragma once

#include <optional>

#include "control/services/service.h"

namespace leasehold::services {

// Moves the workers' decisions into the server's memory, and into the log if `log-requests` says
// so.
class DecisionService final : public Service, private server::ConfigObserver {
 public:
  explicit DecisionService(server::ServerControl& server);
  ~DecisionService() override;

  void start() override;
  void stop() override;
  // False if there was no decision.
  bool step();

 private:
  void adopt(const config::Config& config) override;

  server::ServerControl& server_;
  std::optional<sys::PeriodicThread> thread_;
};

}  // namespace leasehold::services
