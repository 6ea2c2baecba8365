#pragma once

#include "dataplane/engine/service.h"
#include "dataplane/leases/counter.h"
#include "dataplane/runtime/port.h"

namespace leasehold {

// One worker's share of a port's PortCounters.
struct alignas(RTE_CACHE_LINE_SIZE) Tally {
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
  QueuePair(const Port& port, uint16_t port_index, uint16_t queue, Tally& tally);

  // Gives one burst to the service, and what is not DHCP to the twin. False if there was none.
  bool receive(Service& service, Outlet& outlet);
  // Sends one burst from the twin, if this is the queue that does. False if there was none.
  bool drain_twin();

  void send(Bytes frame);
  void flush();

 private:
  using Burst = std::array<rte_mbuf*, max_burst>;

  bool diverted_to_twin(Bytes frame);
  size_t transmit(std::span<rte_mbuf*> buffers);

  const BufferPool& pool_;
  const Twin* twin_;
  Tally& tally_;
  uint16_t device_;
  uint16_t port_;
  uint16_t queue_;
  size_t waiting_count_ = 0;
  Burst waiting_{};
};

}  // namespace leasehold
