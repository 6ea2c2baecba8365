#pragma once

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
