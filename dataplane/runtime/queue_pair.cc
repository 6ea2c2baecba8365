#include "dataplane/runtime/queue_pair.h"

#include <rte_ethdev.h>

#include "dataplane/runtime/dhcp_filter.h"
#include "dataplane/runtime/gate.h"
#include "lease-db/prefetch.h"

namespace leasehold {
namespace {

// The checksum reads a request whole, and few are longer than this.
void prefetch(const rte_mbuf* buffer) { prefetch_lines(rte_pktmbuf_mtod(buffer, void*), 448); }

size_t through(Gate* gate, const auto& call) { return gate == nullptr ? call() : gate->pass(call); }

}  // namespace

QueuePair::QueuePair(const Port& port, uint16_t port_index, uint16_t queue, Tally& tally)
    : pool_(port.device().pool(queue)),
      twin_(port.twin()),
      gate_(port.gate()),
      tally_(tally),
      device_(port.device().id()),
      port_(port_index),
      queue_(queue),
      checksum_offload_(port.facts().checksum_offload),
      has_interrupt_(port.facts().interrupts) {
  for (size_t i = 0; i < max_burst; ++i)
    frames_[i] = {{}, port_, port.facts().lends_buffers ? &unborrowed_[i] : nullptr};
}

bool QueuePair::receive(Service& service, Outlet& outlet) {
  Burst burst;
  const auto poll = [&] { return rte_eth_rx_burst(device_, queue_, burst.data(), max_burst); };
  const std::span buffers(burst.data(), through(gate_, poll));
  twin_share_.note_burst(buffers.size());
  if (buffers.empty()) return false;
  set_interrupt(false);
  for (const rte_mbuf* buffer : buffers) prefetch(buffer);

  size_t count = 0;
  for (rte_mbuf* buffer : buffers) {
    const Bytes frame = bytes_of(buffer);
    if (twin_ != nullptr && diverted_to_twin(frame)) [[unlikely]] {
      rte_pktmbuf_free(buffer);
      continue;
    }
    frames_[count].bytes = frame;
    unborrowed_[count++] = reinterpret_cast<PortBuffer*>(buffer);
  }
  tally_.received += count;
  if (count != 0) service.receive({frames_.data(), count}, outlet);
  size_t left = 0;
  for (PortBuffer* buffer : std::span(unborrowed_).first(count)) {
    if (buffer != nullptr) burst[left++] = reinterpret_cast<rte_mbuf*>(buffer);
  }
  rte_pktmbuf_free_bulk(burst.data(), left);
  return true;
}

bool QueuePair::diverted_to_twin(Bytes frame) {
  if (is_for_dhcp_server(frame.data(), frame.data() + frame.size())) return false;
  ++(twin_share_.take() && twin_->give(frame) ? tally_.to_twin : tally_.twin_drops);
  return true;
}

// What the wire has no room for stays in the kernel's queue, which slows its senders down.
bool QueuePair::drain_twin() {
  if (twin_ == nullptr || queue_ != 0 || !from_twin_.empty()) return false;
  std::array<uint8_t, RTE_MBUF_DEFAULT_DATAROOM + 1> frame;  // so that an oversized one shows
  for (size_t tries = 0; tries < max_burst; ++tries) {
    const size_t size = twin_->take(frame);
    if (size == 0) break;
    if (rte_mbuf* buffer = pool_.copy({frame.data(), size})) {
      from_twin_.add(buffer);
    } else {
      ++tally_.no_buffer;
    }
  }
  return !from_twin_.empty();
}

void QueuePair::send(Bytes frame) {
  rte_mbuf* buffer = pool_.copy(frame);
  buffer != nullptr ? add_reply(buffer) : ++tally_.no_buffer;
}

void QueuePair::send(std::span<const BorrowedFrame> frames) {
  for (const BorrowedFrame& frame : frames) {
    auto* buffer = reinterpret_cast<rte_mbuf*>(frame.buffer);
    if (buffer->nb_segs != 1) [[unlikely]] {  // only the first held the request
      rte_pktmbuf_free(std::exchange(buffer->next, nullptr));
      buffer->nb_segs = 1;
    }
    buffer->pkt_len = buffer->data_len = frame.size;
    buffer->ol_flags = 0;
    frame.size != 0 ? add_reply(buffer) : rte_pktmbuf_free(buffer);
  }
}

inline void QueuePair::add_reply(rte_mbuf* buffer) {
  if (replies_.full() || (checksum_offload_ && !leave_checksum_to_device(buffer))) [[unlikely]] {
    rte_pktmbuf_free(buffer);
    return ++tally_.transmit_full;
  }
  replies_.add(buffer);
  if (replies_.frames().size() % max_burst == 0) flush();
}

// What the device refuses is dropped: clients retransmit, and waiting would stall every link.
void QueuePair::flush() {
  if (twin_ != nullptr) return flush_by_turns();
  transmit(replies_, tally_.sent);
  if (replies_.empty()) return;
  const std::span refused = replies_.frames();
  rte_pktmbuf_free_bulk(refused.data(), refused.size());
  tally_.transmit_full += refused.size();
  replies_.remove_first(refused.size());
}

// A download can keep the ring full, so here refused frames wait, and the two kinds take turns.
void QueuePair::flush_by_turns() {
  for (int kind = 0; kind < 2; ++kind) {
    const bool waits = twin_goes_first_ ? !from_twin_.empty() : !replies_.empty();
    const size_t taken =
        twin_goes_first_ ? transmit(from_twin_, tally_.from_twin) : transmit(replies_, tally_.sent);
    if (waits && taken == 0) return;
    twin_goes_first_ = !twin_goes_first_;
  }
}

size_t QueuePair::transmit(auto& backlog, Counter& sent) {
  if (backlog.empty()) return 0;
  const std::span frames = backlog.frames();
  const size_t taken = through(
      gate_, [&] { return rte_eth_tx_burst(device_, queue_, frames.data(), frames.size()); });
  backlog.remove_first(taken);
  sent += taken;
  return taken;
}

// False if the driver cannot do it for this frame.
bool QueuePair::leave_checksum_to_device(rte_mbuf* buffer) const {
  const uint8_t* frame = bytes_of(buffer).data();
  buffer->l2_len = filter_word(frame + 12) == ether_type_vlan ? 18 : 14;
  const bool v4 = filter_word(frame + buffer->l2_len - 2) == ether_type_ipv4;
  buffer->l3_len = v4 ? 20 : 40;
  buffer->l4_len = 8;
  buffer->ol_flags = RTE_MBUF_F_TX_UDP_CKSUM | (v4 ? RTE_MBUF_F_TX_IPV4 : RTE_MBUF_F_TX_IPV6);
  return rte_eth_tx_prepare(device_, queue_, &buffer, 1) == 1;
}

bool QueuePair::set_interrupt(bool wanted) {
  if (!has_interrupt_ || wanted == interrupt_wanted_) return false;
  interrupt_wanted_ = wanted;
  (wanted ? rte_eth_dev_rx_intr_enable : rte_eth_dev_rx_intr_disable)(device_, queue_);
  return true;
}

}  // namespace leasehold
