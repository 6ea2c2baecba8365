#pragma once

#include <optional>

#include "bench/fleet/sync_gate.h"

namespace leasehold::bench {

// Turns each frame round, with no DHCP. Given a file to make, it holds each for a sync of that.
class Echo final : public PacketHandler {
 public:
  explicit Echo(const char* file) {
    if (file != nullptr) gate_.emplace(file, wakeup_);
  }

  void receive(std::span<const Frame> frames, TxSink& tx) override;
  bool poll(TxSink& tx) override { return gate_ && gate_->release(tx); }
  Wakeup& wakeup() override { return wakeup_; }

 private:
  Wakeup wakeup_;
  std::optional<SyncGate> gate_;
};

}  // namespace leasehold::bench
