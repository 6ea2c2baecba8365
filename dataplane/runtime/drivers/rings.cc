#include <rte_errno.h>
#include <rte_eth_ring.h>

#include "dataplane/engine/packet_handler.h"
#include "dataplane/kernel/failure.h"
#include "dataplane/runtime/drivers/drivers.h"
#include "dataplane/runtime/eal.h"

namespace leasehold {
namespace {

// One direction of every queue.
class Rings {
 public:
  explicit Rings(unsigned queues) {
    for (unsigned queue = 0; queue < queues; ++queue) {
      rte_ring* ring =
          rte_ring_create(unique_dpdk_name("ring").c_str(), RingWire::capacity, SOCKET_ID_ANY,
                          RING_F_SP_ENQ | RING_F_SC_DEQ | RING_F_EXACT_SZ);
      if (ring == nullptr) fail("cannot create a ring", rte_errno);
      owners_.emplace_back(ring, rte_ring_free);
      rings_.push_back(ring);
    }
  }

  const std::vector<rte_ring*>& all() const { return rings_; }

 private:
  std::vector<std::unique_ptr<rte_ring, decltype(&rte_ring_free)>> owners_;
  std::vector<rte_ring*> rings_;
};

using Burst = std::array<rte_mbuf*, max_burst>;

void** slots(Burst& burst) { return reinterpret_cast<void**>(burst.data()); }

class RingPort : public Port, public RingWire {
 public:
  RingPort(const PortSpec& spec, unsigned queues)
      : Port(spec, Driver::rings, queues), inward_(queues), outward_(queues) {
    const int id = rte_eth_from_rings(unique_dpdk_name("wire").c_str(), inward_.all().data(),
                                      queues, outward_.all().data(), queues, 0);
    if (id < 0) fail("cannot create a ring port", rte_errno);
    device_.attach(id);
    device_.set_up(queues, 0, 2 * capacity + max_borrowed, BufferPool::Use::lent);
    device_.start(/*promiscuous=*/false);
    facts_.lends_buffers = true;
  }

  // Before its rings go.
  ~RingPort() override { device_.close(); }

  RingWire* wire() override { return this; }

  size_t inject(std::span<const Bytes> frames, unsigned queue) override {
    size_t total = 0;
    while (const size_t count = inject_burst(frames.subspan(total), queue)) total += count;
    return total;
  }

  size_t collect(const std::function<void(Bytes)>& visit) override {
    size_t total = 0;
    for (rte_ring* ring : outward_.all()) {
      for (unsigned left = rte_ring_count(ring); left != 0;) {
        Burst burst;
        const unsigned count = std::min<unsigned>(left, max_burst);
        rte_ring_dequeue_bulk(ring, slots(burst), count, nullptr);
        for (const rte_mbuf* buffer : std::span(burst).first(count)) visit(bytes_of(buffer));
        rte_pktmbuf_free_bulk(burst.data(), count);
        left -= count;
        total += count;
      }
    }
    return total;
  }

 private:
  size_t inject_burst(std::span<const Bytes> frames, unsigned queue) {
    rte_ring* ring = inward_.all().at(queue);
    const size_t most = std::min({frames.size(), max_burst, size_t{rte_ring_free_count(ring)}});
    Burst burst;
    size_t count = 0;
    for (; count < most; ++count) {
      burst[count] = device_.pool(queue).copy(frames[count]);
      if (burst[count] == nullptr) break;
    }
    return rte_ring_enqueue_burst(ring, slots(burst), count, nullptr);
  }

  Rings inward_;
  Rings outward_;
};

}  // namespace

std::unique_ptr<Port> open_rings(const PortSpec& spec, const PortPlan& plan) {
  return std::make_unique<RingPort>(spec, plan.queues);
}

}  // namespace leasehold
