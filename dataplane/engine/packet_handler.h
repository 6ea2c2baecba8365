#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "base/bytes.h"
#include "dataplane/engine/wakeup.h"

// The border between the poll loop, which knows DPDK, and the engine, which knows DHCP.

namespace leasehold {

inline constexpr size_t max_burst = 32;
inline constexpr size_t max_frame_size = 1522;

// A port's own buffer: an mbuf.
struct PortBuffer;
// The most that a handler may keep, beside those of the burst that it is given.
inline constexpr size_t max_borrowed = 2048;
inline constexpr size_t lent_size = 1600;

// An Ethernet frame as it was on the wire: with its VLAN tag, without its FCS.
struct Frame {
  // Only during PacketHandler::receive(), and if `buffer` is set. The handler may then write up to
  // lent_size bytes over `bytes`, and must hand the buffer to TxSink::send_borrowed() in the end.
  PortBuffer* borrow() const { return std::exchange(buffer, nullptr); }

  Bytes bytes;
  uint16_t port = 0;
  mutable PortBuffer* buffer = nullptr;
};

// A borrowed buffer on its way back.
struct BorrowedFrame {
  PortBuffer* buffer;
  uint16_t size;  // 0 to send nothing
  uint16_t port;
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

// Where a handler's frames go. The poll loop flushes it after each call into the handler.
class TxSink {
 public:
  virtual ~TxSink() = default;
  // Copies a finished frame to a port.
  virtual void send(Frame frame) = 0;
  // Only a TxSink that lends buffers gets any.
  virtual void send_borrowed(std::span<const BorrowedFrame> /*frames*/) {}
  // Whether more replies on that port would crowd out the host's own frames.
  virtual bool is_congested(uint16_t /*port*/) const { return false; }
  // Copies a received frame to the worker that owns its link, whose handler then receives it.
  virtual void hand_over(Frame frame, unsigned worker) = 0;
};

// What one worker runs. Neither of the first two calls blocks or allocates, and only a frame that
// is borrowed may be kept.
class PacketHandler {
 public:
  virtual ~PacketHandler() = default;
  // At most max_burst frames. If one has a buffer to lend, all have, and are of one port.
  virtual void receive(std::span<const Frame> frames, TxSink& tx) = 0;
  // Called on each turn of the loop, for a slice of all other work. False if there was none.
  virtual bool poll(TxSink& tx) = 0;
  // Called once the loop has ended, since the ports may go. The handler may run again later.
  virtual void return_buffers(TxSink& /*TxSink*/) {}
  // The worker sleeps on this when idle. Whoever has work for it signals.
  virtual Wakeup& wakeup() = 0;
};

}  // namespace leasehold
