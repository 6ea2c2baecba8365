#pragma once

#include <algorithm>
#include <array>

#include "dataplane/engine/doorbell.h"
#include "lease-db/bytes.h"

// The border between the poll loop, which knows DPDK, and the engine, which knows DHCP.

namespace leasehold {

inline constexpr size_t max_burst = 32;
inline constexpr size_t max_frame_size = 1522;

// An Ethernet frame as it was on the wire: with its VLAN tag, without its FCS.
struct Frame {
  Bytes bytes;
  uint16_t port = 0;
};

// A frame with bytes of its own, for a queue between threads.
struct FrameCopy {
  FrameCopy() = default;
  explicit FrameCopy(Frame frame)
      : size(static_cast<uint16_t>(std::min(frame.bytes.size(), max_frame_size))),
        port(frame.port) {
    std::copy_n(frame.bytes.begin(), size, bytes.begin());
  }

  Frame view() const { return {{bytes.data(), size}, port}; }

  uint16_t size = 0;
  uint16_t port = 0;
  std::array<uint8_t, max_frame_size> bytes{};
};

// Where a service's frames go. The poll loop flushes it after each call into the service.
class Outlet {
 public:
  virtual ~Outlet() = default;
  // Copies a finished frame to a port.
  virtual void send(Frame frame) = 0;
  // Copies a received frame to the worker that owns its link, whose service then receives it.
  virtual void hand_over(Frame frame, unsigned worker) = 0;
};

// What one worker runs. Neither call blocks, allocates or keeps a frame's bytes.
class Service {
 public:
  virtual ~Service() = default;
  // At most max_burst frames.
  virtual void receive(std::span<const Frame> frames, Outlet& outlet) = 0;
  // Called on each turn of the loop, for a slice of all other work. False if there was none.
  virtual bool tend(Outlet& outlet) = 0;
  // The worker sleeps on this when idle. Whoever has work for it rings.
  virtual Doorbell& doorbell() = 0;
};

}  // namespace leasehold
