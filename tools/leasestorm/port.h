#pragma once

#include <linux/if_packet.h>
#include <sys/socket.h>

#include <atomic>
#include <memory>
#include <string>

#include "tools/leasestorm/frame.h"
#include "tools/leasestorm/plan.h"

namespace leasehold::storm {

// A promiscuous packet socket. Frames come in through a mapped ring, and go out in batches that
// bypass the queueing discipline.
class Port {
 public:
  static constexpr size_t batch_size = 32;

  explicit Port(const std::string& interface);
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;

  Mac mac() const { return mac_; }

  // Room for one frame, which `queue` then takes. A size of 0 takes nothing.
  FrameSpace space() { return outgoing_[queued_]; }
  void queue(size_t size);
  void flush();

  // Hands up to a batch of frames to `take(Bytes, UdpChecksum)`, and returns how many.
  size_t receive(auto take) {
    size_t count = 0;
    for (; count < batch_size; ++count, next_slot_ = (next_slot_ + 1) % slot_count) {
      uint8_t* slot = ring_.get() + next_slot_ * slot_size;
      auto* header = reinterpret_cast<tpacket2_hdr*>(slot);
      const std::atomic_ref status(header->tp_status);
      const uint32_t flags = status.load(std::memory_order_acquire);
      if ((flags & TP_STATUS_USER) == 0) break;
      take(Bytes(slot + header->tp_mac, header->tp_snaplen),
           (flags & TP_STATUS_CSUMNOTREADY) != 0 ? UdpChecksum::unfinished : UdpChecksum::finished);
      status.store(TP_STATUS_KERNEL, std::memory_order_release);
    }
    return count;
  }

  // Sleeps until a frame or a signal comes, or the time is up.
  void wait(Time limit);

  // Frames that were lost on this side: the interface refused them, or the ring was full.
  uint64_t dropped();

 private:
  static constexpr size_t slot_size = 2048, slot_count = 8192, ring_size = slot_size * slot_count;

  struct Socket {
    int descriptor;
    ~Socket();
  };
  struct Unmap {
    void operator()(uint8_t* ring) const;
  };

  void inspect(const std::string& interface);
  void map_ring();

  Socket socket_;
  Mac mac_;
  std::unique_ptr<uint8_t, Unmap> ring_;
  size_t next_slot_ = 0;

  std::array<std::array<uint8_t, max_request_size>, batch_size> outgoing_{};
  std::array<iovec, batch_size> vectors_{};
  std::array<mmsghdr, batch_size> messages_{};
  size_t queued_ = 0;
  uint64_t dropped_ = 0;
};

}  // namespace leasehold::storm
