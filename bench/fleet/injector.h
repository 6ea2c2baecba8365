#pragma once

#include <atomic>
#include <functional>

#include "bench/fleet/peer.h"
#include "dataplane/runtime/ring_wire.h"

namespace leasehold::bench {

// Keeps a service busy by the wall clock. On each turn of the poll loop, the worker's own thread
// takes the replies off the ring port and copies a burst of the peer's requests onto it, which a
// NIC would do for it.
class Injector final : public PacketHandler {
 public:
  // `on_turn` runs on each turn while there is a peer.
  Injector(PacketHandler& service, RingWire& wire, std::function<bool()> on_turn);

  // From another thread. Returns when the peer has no more requests and all are answered, or when
  // no reply has come for some seconds.
  Reading run(Peer& peer);

  void receive(std::span<const Frame> frames, TxSink& tx) override { service_.receive(frames, tx); }
  bool poll(TxSink& tx) override;
  void return_buffers(TxSink& tx) override { service_.return_buffers(tx); }
  Wakeup& wakeup() override { return service_.wakeup(); }

 private:
  using Clock = std::chrono::steady_clock;

  size_t inject(Peer& peer);
  bool has_given_up();

  PacketHandler& service_;
  RingWire& wire_;
  std::function<bool()> on_turn_;
  std::atomic<Peer*> peer_{nullptr};
  uint64_t asked_ = 0;
  uint64_t answered_ = 0;
  std::optional<Clock::time_point> quiet_since_;
  std::vector<std::array<uint8_t, max_frame_size>> rooms_{max_burst};
};

}  // namespace leasehold::bench
