#include "dataplane/runtime/queue_pair.h"

#include <rte_ethdev.h>

#include "base/prefetch.h"
#include "dataplane/ports/dhcp_filter.h"
#include "dataplane/runtime/quiesce_guard.h"

namespace leasehold {
namespace {

// A request is read whole, and a reply is written over it. Few of DHCPv6 are longer than the first
// size, and few of DHCPv4 than the second.
constexpr size_t short_frame_size = 320, long_frame_size = 512;

constexpr size_t frames_between_checks = 2 * max_burst;
// Without the FCS. Not every driver pads a shorter frame, such as the kernel's ARP.
constexpr size_t shortest_frame = RTE_ETHER_MIN_LEN - RTE_ETHER_CRC_LEN;

static_assert(lent_size <= RTE_MBUF_DEFAULT_DATAROOM);

// Only the first segment held the request. A size of 0 sends nothing.
[[gnu::noinline]] bool keeps_first_segment(rte_mbuf* buffer, size_t size) {
  rte_pktmbuf_free(std::exchange(buffer->next, nullptr));
  buffer->nb_segs = 1;
  if (size == 0) rte_pktmbuf_free(buffer);
  return size != 0;
}

size_t through(QuiesceGuard* quiesce_guard, const auto& call) {
  return quiesce_guard == nullptr ? call() : quiesce_guard->pass(call);
}

}  // namespace

QueuePair::QueuePair(const Port& port, const KernelTap* twin, uint16_t port_index, uint16_t queue,
                     QueueCounters& tally)
    : driver_(port),
      pool_(port.device().pool(queue)),
      twin_(twin),
      quiesce_guard_(port.quiesce_guard()),
      tally_(tally),
      device_(port.device().id()),
      port_(port_index),
      queue_(queue),
      checksum_offload_(port.facts().checksum_offload),
      has_interrupt_(port.facts().interrupts),
      lends_buffers_(port.facts().lends_buffers),
      needs_care_(port.needs_care() || port.descriptor(queue) >= 0) {
  frames_.fill({.port = port_});
  if (port.descriptor(queue) >= 0) idle_.emplace(port.descriptor(queue));
  if (twin != nullptr && queue == 0) twin_idle_.emplace(twin->descriptor());
}

// The pool may serve on, after a reset of its device.
QueuePair::~QueuePair() {
  for (const std::span waiting : {replies_.frames(), from_twin_.frames()})
    rte_pktmbuf_free_bulk(waiting.data(), waiting.size());
}

std::vector<IdleWatch*> QueuePair::idle_watches() {
  std::vector<IdleWatch*> watches;
  if (idle_) watches.push_back(&*idle_);
  if (twin_idle_) watches.push_back(&*twin_idle_);
  return watches;
}

inline size_t QueuePair::poll(Burst& burst) {
  return through(quiesce_guard_,
                 [&] { return rte_eth_rx_burst(device_, queue_, burst.data(), max_burst); });
}

// While the kernel's transmit queue is congested, requests wait in the ring or overflow it. To drop
// replies instead would waste the work, and to queue them would starve the host.
[[gnu::noinline]] size_t QueuePair::poll_with_care(Burst& burst) {
  driver_.poll(queue_);
  if (idle_ && idle_->is_idle()) return 0;
  if (frames_since_check_ >= frames_between_checks) {
    if (driver_.is_congested()) return 0;
    frames_since_check_ = 0;
  }
  const size_t count = poll(burst);
  frames_since_check_ += count;
  if (idle_) idle_->note_poll(count != 0);
  return count;
}

bool QueuePair::receive(PacketHandler& handler, TxSink& tx) {
  Burst burst;
  std::span buffers(burst.data(), needs_care_ ? poll_with_care(burst) : poll(burst));
  twin_share_.note_burst(buffers.size());
  if (buffers.empty()) return false;
  set_interrupt(false);
  if (twin_ != nullptr) buffers = divert_to_twin(buffers);
  if (buffers.empty()) return true;

  const std::span frames(frames_.data(), buffers.size());
  Frame* frame = frames.data();
  const bool lends = lends_buffers_;
  for (rte_mbuf* buffer : buffers) {
    frame->bytes = bytes_of(buffer);
    prefetch_lines(frame->bytes.data(), short_frame_size);
    if (frame->bytes.size() > short_frame_size)
      prefetch_lines(&frame->bytes[short_frame_size], long_frame_size - short_frame_size);
    if (lends) frame->buffer = reinterpret_cast<PortBuffer*>(buffer);
    ++frame;
  }
  tally_.received += frames.size();
  handler.receive(frames, tx);
  if (lends) {
    size_t left = 0;
#pragma GCC unroll 4
    for (const Frame& each : frames) {
      if (each.buffer != nullptr) [[unlikely]]
        burst[left++] = reinterpret_cast<rte_mbuf*>(each.buffer);
    }
    buffers = buffers.first(left);
  }
  if (!buffers.empty()) rte_pktmbuf_free_bulk(buffers.data(), buffers.size());
  return true;
}

// Returns those that stay.
std::span<rte_mbuf*> QueuePair::divert_to_twin(std::span<rte_mbuf*> buffers) {
  for (const rte_mbuf* buffer : buffers) prefetch_line(bytes_of(buffer).data());
  size_t kept = 0;
  for (rte_mbuf* buffer : buffers) {
    const Bytes frame = bytes_of(buffer);
    if (is_for_dhcp_server(frame.data(), frame.data() + frame.size())) [[likely]] {
      buffers[kept++] = buffer;
      continue;
    }
    ++(twin_share_.take() && twin_->give(frame) ? tally_.to_twin : tally_.twin_drops);
    rte_pktmbuf_free(buffer);
  }
  return buffers.first(kept);
}

// What the wire has no room for stays in the kernel's queue, which slows its senders down.
bool QueuePair::drain_twin() {
  if (!twin_idle_ || twin_idle_->is_idle() || !from_twin_.empty()) return false;
  std::array<uint8_t, RTE_MBUF_DEFAULT_DATAROOM + 1> frame;  // so that an oversized one shows
  for (size_t tries = 0; tries < max_burst; ++tries) {
    const size_t size = twin_->take(frame);
    if (size == 0) break;
    if (size < shortest_frame) std::fill(&frame[size], &frame[shortest_frame], 0);
    if (rte_mbuf* buffer = pool_.copy({frame.data(), std::max(size, shortest_frame)})) {
      from_twin_.add(buffer);
    } else {
      ++tally_.no_buffer;
    }
  }
  twin_idle_->note_poll(!from_twin_.empty());
  return !from_twin_.empty();
}

void QueuePair::send(Bytes frame) {
  rte_mbuf* buffer = pool_.copy(frame);
  buffer != nullptr ? add_replies({&buffer, 1}) : ++tally_.no_buffer;
}

void QueuePair::send(std::span<const BorrowedFrame> frames) {
  while (!frames.empty()) {
    const size_t count = std::min(frames.size(), max_burst);
    Burst burst;
    rte_mbuf** next = burst.data();
    for (const BorrowedFrame& frame : frames.first(count)) {
      auto* buffer = reinterpret_cast<rte_mbuf*>(frame.buffer);
      const uint16_t size = frame.size;
      if (size == 0 || buffer->nb_segs != 1) [[unlikely]] {
        if (!keeps_first_segment(buffer, size)) continue;
      }
      buffer->pkt_len = buffer->data_len = size;
      buffer->ol_flags = 0;
      *next++ = buffer;
    }
    add_replies({burst.data(), next});
    frames = frames.subspan(count);
  }
}

void QueuePair::add_replies(std::span<rte_mbuf*> buffers) {
  size_t taken = buffers.size();
  if (checksum_offload_) {
    taken = 0;
    for (rte_mbuf*& buffer : buffers) {
      if (leave_checksum_to_device(buffer)) std::swap(buffers[taken++], buffer);
    }
  }
  const size_t bursts_before = replies_.frames().size() / max_burst;
  const std::span refused = buffers.subspan(replies_.add(buffers.first(taken)));
  if (!refused.empty()) [[unlikely]] {
    rte_pktmbuf_free_bulk(refused.data(), refused.size());
    tally_.transmit_full += refused.size();
  }
  if (replies_.frames().size() / max_burst != bursts_before) flush();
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
  const size_t taken = through(quiesce_guard_, [&] {
    return rte_eth_tx_burst(device_, queue_, frames.data(), frames.size());
  });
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
