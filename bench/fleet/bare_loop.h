#pragma once

#include "dataplane/engine/service.h"

namespace leasehold::bench {

// The least that any server must do for a request: touch one random lease-sized record, turn the
// frame round, checksum it and send it.
class BareLoop final : public Service {
 public:
  explicit BareLoop(size_t records) : records_(records) {}

  void receive(std::span<const Frame> frames, Outlet& outlet) override;
  bool tend(Outlet& /*outlet*/) override { return false; }
  Doorbell& doorbell() override { return doorbell_; }

 private:
  struct alignas(64) Record {
    uint64_t uses = 0;
  };

  std::vector<Record> records_;
  uint64_t turn_ = 0;
  Doorbell doorbell_;
};

}  // namespace leasehold::bench
