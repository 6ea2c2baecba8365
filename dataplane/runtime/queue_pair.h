#pragma once

#include "dataplane/engine/packet_handler.h"
#include "dataplane/kernel/kernel_tap.h"
#include "dataplane/leases/counter.h"
#include "dataplane/runtime/idle_watch.h"
#include "dataplane/runtime/port.h"
#include "dataplane/runtime/tap_rate_limit.h"
#include "dataplane/runtime/transmit_backlog.h"

namespace leasehold {

// One worker's share of a port's PortCounters.
struct alignas(RTE_CACHE_LINE_SIZE) QueueCounters {
  Counter received;
  Counter sent;
  Counter transmit_full;
  Counter no_buffer;
  Counter hand_over_full;
  Counter to_twin;
  Counter from_twin;
  Counter twin_drops;
};

// A receive and a transmit queue of a port, which one worker owns.
class QueuePair {
 public:
  // `twin` is null unless the port owns its wire.
  QueuePair(const Port& port, const KernelTap* twin, uint16_t port_index, uint16_t queue,
            QueueCounters& tally);
  ~QueuePair();

  uint16_t port() const { return port_; }
  // Those of the queue and of the twin, as far as it has them.
  std::vector<IdleWatch*> idle_watches();

  // Gives one burst to the handler, and what is not DHCP to the twin. False if there was none.
  bool receive(PacketHandler& handler, TxSink& tx);
  // Takes one burst from the twin for flush(), if this is the queue that does. False if there was
  // none.
  bool drain_twin();

  void send(Bytes frame);
  void send(std::span<const BorrowedFrame> frames);
  void flush();
  bool is_congested() const { return driver_.is_congested(); }

  // Has the device interrupt at its next frame, or not. False if nothing changed.
  bool set_interrupt(bool wanted);

 private:
  using Burst = std::array<rte_mbuf*, max_burst>;

  size_t poll(Burst& burst);
  size_t poll_with_care(Burst& burst);
  void add_replies(std::span<rte_mbuf*> buffers);
  std::span<rte_mbuf*> divert_to_twin(std::span<rte_mbuf*> buffers);
  size_t transmit(auto& backlog, Counter& sent);
  void flush_by_turns();
  bool leave_checksum_to_device(rte_mbuf* buffer) const;

  const Port& driver_;
  const BufferPool& pool_;
  const KernelTap* twin_;
  QuiesceGuard* quiesce_guard_;
  QueueCounters& tally_;
  uint16_t device_;
  uint16_t port_;
  uint16_t queue_;
  bool checksum_offload_;
  bool has_interrupt_;
  bool lends_buffers_;
  bool needs_care_;
  bool interrupt_wanted_ = false;
  bool twin_goes_first_ = false;
  size_t frames_since_check_ = 0;  // for congestion
  std::optional<IdleWatch> idle_;
  std::optional<IdleWatch> twin_idle_;
  std::array<Frame, max_burst> frames_;
  TapRateLimit twin_share_;
  TransmitBacklog<max_burst> from_twin_;
  TransmitBacklog<8 * max_burst> replies_;
};

}  // namespace leasehold
