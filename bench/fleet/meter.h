#pragma once

#include <atomic>
#include <functional>

#include "bench/fleet/peer.h"
#include "dataplane/runtime/ring_wire.h"

namespace leasehold::bench {

// Times a service and the poll loop around it, and nothing else. On a second core no generator
// could outrun the worker, so the worker's own thread plays the peer between batches of requests,
// with the clock and callgrind stopped.
class Meter final : public PacketHandler {
 public:
  static constexpr size_t longest_batch = 1024;

  struct Options {
    size_t batch = longest_batch;
    bool counts_instructions = false;
  };

  // `on_quiet` runs, untimed, whenever the service has nothing to do. It returns true if it has
  // given the service more.
  Meter(PacketHandler& service, RingWire& wire, std::function<bool()> on_quiet);

  // From another thread. Returns when the peer has no more requests.
  Reading run(Peer& peer, Options options);
  Reading run(Peer& peer) { return run(peer, Options{longest_batch, false}); }

  void receive(std::span<const Frame> frames, TxSink& tx) override;
  bool poll(TxSink& tx) override;
  void return_buffers(TxSink& tx) override { service_.return_buffers(tx); }
  Wakeup& wakeup() override { return service_.wakeup(); }

 private:
  using Clock = std::chrono::steady_clock;

  bool play(Peer& peer);
  bool inject_burst(Peer& peer);

  PacketHandler& service_;
  RingWire& wire_;
  std::function<bool()> on_quiet_;
  std::atomic<Peer*> peer_{nullptr};
  Options options_;
  std::optional<Clock::time_point> started_;
  size_t unreceived_ = 0;
  Reading batch_;
  Reading total_;
  std::array<std::array<uint8_t, max_frame_size>, max_burst> rooms_;
};

}  // namespace leasehold::bench
