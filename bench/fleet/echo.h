#pragma once

#include <optional>

#include "bench/fleet/sync_gate.h"

namespace leasehold::bench {

// Turns each frame round, with no DHCP. Given a file to make, it holds each for a sync of that.
class Echo final : public Service {
 public:
  explicit Echo(const char* file) {
    if (file != nullptr) gate_.emplace(file, doorbell_);
  }

  void receive(std::span<const Frame> frames, Outlet& outlet) override;
  bool tend(Outlet& outlet) override { return gate_ && gate_->release(outlet); }
  Doorbell& doorbell() override { return doorbell_; }

 private:
  Doorbell doorbell_;
  std::optional<SyncGate> gate_;
};

}  // namespace leasehold::bench
