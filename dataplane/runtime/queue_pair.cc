#include "dataplane/runtime/queue_pair.h"

#include <rte_ethdev.h>
#include <rte_prefetch.h>

#include "dataplane/runtime/dhcp_filter.h"

namespace leasehold {
namespace {

// The headers, and where a DHCPv4 message's options begin; between them lie its two name fields.
void prefetch(const rte_mbuf* buffer) {
  for (const size_t offset : {0, 64, 256}) {
    rte_prefetch0(rte_pktmbuf_mtod_offset(buffer, void*, offset));
  }
}

}  // namespace

QueuePair::QueuePair(const Port& port, uint16_t port_index, uint16_t queue, Tally& tally)
    : pool_(port.device().pool(queue)),
      twin_(port.twin()),
      tally_(tally),
      device_(port.device().id()),
      port_(port_index),
      queue_(queue) {}

bool QueuePair::receive(Service& service, Outlet& outlet) {
  Burst burst;
  const std::span buffers(burst.data(), rte_eth_rx_burst(device_, queue_, burst.data(), max_burst));
  if (buffers.empty()) return false;
  for (const rte_mbuf* buffer : buffers) prefetch(buffer);

  std::array<Frame, max_burst> frames;
  size_t count = 0;
  for (const rte_mbuf* buffer : buffers) {
    if (!diverted_to_twin(bytes_of(buffer))) frames[count++] = {bytes_of(buffer), port_};
  }
  tally_.received += count;
  if (count != 0) service.receive({frames.data(), count}, outlet);
  rte_pktmbuf_free_bulk(buffers.data(), buffers.size());
  return true;
}

bool QueuePair::diverted_to_twin(Bytes frame) {
  if (twin_ == nullptr || is_for_dhcp_server(frame.data(), frame.data() + frame.size())) {
    return false;
  }
  ++(twin_->give(frame) ? tally_.to_twin : tally_.twin_drops);
  return true;
}

bool QueuePair::drain_twin() {
  if (twin_ == nullptr || queue_ != 0) return false;
  Burst burst;
  size_t count = 0;
  std::array<uint8_t, RTE_MBUF_DEFAULT_DATAROOM + 1> frame;  // so that an oversized one shows
  for (size_t tries = 0; tries < max_burst; ++tries) {
    const size_t size = twin_->take(frame);
    if (size == 0) break;
    burst[count] = pool_.copy({frame.data(), size});
    if (burst[count] == nullptr) {
      ++tally_.no_buffer;
    } else {
      ++count;
    }
  }
  if (count == 0) return false;
  tally_.from_twin += transmit({burst.data(), count});
  return true;
}

void QueuePair::send(Bytes frame) {
  rte_mbuf* buffer = pool_.copy(frame);
  if (buffer == nullptr) return ++tally_.no_buffer;
  waiting_[waiting_count_++] = buffer;
  if (waiting_count_ == max_burst) flush();
}

void QueuePair::flush() {
  if (waiting_count_ == 0) return;
  tally_.sent += transmit({waiting_.data(), waiting_count_});
  waiting_count_ = 0;
}

// What the device refuses is dropped: clients retransmit, and waiting would stall every link.
size_t QueuePair::transmit(std::span<rte_mbuf*> buffers) {
  const size_t taken = rte_eth_tx_burst(device_, queue_, buffers.data(), buffers.size());
  const std::span refused = buffers.subspan(taken);
  rte_pktmbuf_free_bulk(refused.data(), refused.size());
  tally_.transmit_full += refused.size();
  return taken;
}

}  // namespace leasehold
