#pragma once

#include <atomic>
#include <functional>

#include "dataplane/engine/service.h"
#include "dataplane/runtime/ring_wire.h"

namespace leasehold::bench {

// The other end of the wire.
class Peer {
 public:
  virtual ~Peer() = default;
  // Writes the next request and returns its size, or 0 if there is none for now.
  virtual size_t next_request(std::span<uint8_t, max_frame_size> frame) = 0;
  virtual void take_reply(Bytes frame) = 0;
};

// Times a service and the poll loop around it, and nothing else. On a second core no generator
// could outrun the worker, so the worker's own thread plays the peer between helpings of requests,
// with the clock and callgrind stopped.
class Meter final : public Service {
 public:
  struct Reading {
    uint64_t requests = 0;
    std::chrono::nanoseconds time{};
  };

  // `on_quiet` runs, untimed, whenever the service has nothing to do. It returns true if it has
  // given the service more.
  Meter(Service& service, RingWire& wire, std::function<bool()> on_quiet);

  // From another thread. Returns when the peer has no more requests.
  Reading run(Peer& peer, bool count_instructions);

  void receive(std::span<const Frame> frames, Outlet& outlet) override;
  bool tend(Outlet& outlet) override;
  Doorbell& doorbell() override { return service_.doorbell(); }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr size_t helping = 1024;

  bool play(Peer& peer);

  Service& service_;
  RingWire& wire_;
  std::function<bool()> on_quiet_;
  std::atomic<Peer*> peer_{nullptr};
  bool counts_instructions_ = false;
  std::optional<Clock::time_point> started_;
  size_t unreceived_ = 0;
  Reading reading_;
  std::vector<std::array<uint8_t, max_frame_size>> buffers_{helping};
};

}  // namespace leasehold::bench
