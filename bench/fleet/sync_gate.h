#pragma once

#include <atomic>
#include <thread>

#include "base/descriptor.h"
#include "dataplane/engine/packet_handler.h"

namespace leasehold::bench {

// A TxSink that holds each frame until a sync that began after it has ended: the least that a
// durable answer can wait. A sync is one page, written straight to a file that has it already.
class SyncGate final : public TxSink {
 public:
  // Rings `worker` after each sync. Throws Error if it cannot write `path`.
  SyncGate(const std::string& path, Wakeup& worker);
  ~SyncGate() override;

  // The rest is for the worker's thread. With no room, a frame is dropped.
  void send(Frame frame) override;
  void hand_over(Frame /*frame*/, unsigned /*worker*/) override {}
  // Asks for a sync of what is held, and passes on a burst of what is synced. False if none was.
  bool release(TxSink& tx);

 private:
  struct Held {
    uint16_t size = 0;
    std::array<uint8_t, 446> bytes;
  };

  void write_page(size_t number) const;
  void sync(const std::stop_token& stop);

  Descriptor file_;
  Wakeup& worker_;
  std::vector<Held> frames_{1 << 15};
  uint64_t held_ = 0;
  uint64_t released_ = 0;
  alignas(64) std::atomic<uint64_t> wanted_{0};
  Wakeup wakeup_;
  alignas(64) std::atomic<uint64_t> synced_{0};
  std::jthread thread_;
};

}  // namespace leasehold::bench
