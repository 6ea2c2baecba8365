#pragma once

#include <map>
#include <memory>
#include <optional>

#include "control/services/service.h"

namespace leasehold::services {

// Sends router advertisements on each interface with a subnet that asks for them.
class Advertiser final : public Service {
 public:
  Advertiser(const server::ServerView& server, sys::Warnings& warnings);
  ~Advertiser() override;

  void start() override;
  void stop() override;

 private:
  class AdvertisingInterface;

  std::chrono::microseconds step();
  void reconfigure(const config::Config& config, const Topology& topology);

  const server::ServerView& server_;
  sys::Warning warning_;
  std::shared_ptr<const config::Config> config_;
  std::shared_ptr<const Topology> topology_;
  std::map<unsigned, std::unique_ptr<AdvertisingInterface>> interfaces_;  // by kernel index
  std::optional<sys::PeriodicThread> thread_;
};

}  // namespace leasehold::services
