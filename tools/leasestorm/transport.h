#pragma once

#include <bit>
#include <memory>
#include <string>

#include "tools/leasestorm/frame.h"
#include "tools/leasestorm/plan.h"

namespace leasehold::storm {

// The generator's end of a wire.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual Mac mac() const = 0;

  // Room for one frame, which `queue` then takes. A size of 0 takes nothing.
  virtual FrameSpace space() = 0;
  virtual void queue(size_t size) = 0;
  virtual void flush() = 0;

  // Up to a batch of frames, which stay valid until the next call.
  virtual std::span<const Arrival> receive() = 0;

  // Sleeps until a frame or a signal comes, or the time is up. Only after an empty `receive`.
  virtual void wait(Time limit) = 0;

  // Frames that were lost on this side, for want of room in either direction.
  virtual uint64_t dropped() = 0;
};

// Each has room for `window` frames on their way, within bounds, and throws Error if it cannot
// open. Rings that are no larger than they must be stay in the cache.
std::unique_ptr<Transport> open_packet_port(const std::string& interface, uint32_t window);
std::unique_ptr<Transport> open_memif_port(const std::string& socket_path, uint32_t window);

// A turn's RELEASE may still be on its way when the next begins. DPDK's memif takes no more.
inline uint32_t slots_for(uint32_t window) {
  return std::clamp(std::bit_ceil(2 * window), 2048U, 16384U);
}

}  // namespace leasehold::storm
