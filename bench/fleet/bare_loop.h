#pragma once

#include "dataplane/engine/packet_handler.h"

namespace leasehold::bench {

// The least that any server must do for a request: touch one random lease-sized record, turn the
// frame round, checksum it and send it.
class BareLoop final : public PacketHandler {
 public:
  explicit BareLoop(size_t records) : records_(records) {}

  void receive(std::span<const Frame> frames, TxSink& tx) override;
  bool poll(TxSink& /*TxSink*/) override { return false; }
  Wakeup& wakeup() override { return wakeup_; }

 private:
  struct alignas(64) Record {
    uint64_t uses = 0;
  };

  std::vector<Record> records_;
  uint64_t turn_ = 0;
  Wakeup wakeup_;
};

}  // namespace leasehold::bench
