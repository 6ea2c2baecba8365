#include <bpf/bpf.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <linux/if_xdp.h>
#include <rte_malloc.h>
#include <sys/socket.h>

#include <chrono>
#include <thread>

#include "base/descriptor.h"
#include "base/error.h"
#include "dataplane/kernel/capabilities.h"
#include "dataplane/kernel/ethtool.h"
#include "dataplane/kernel/own_sockets.h"
#include "dataplane/runtime/drivers/drivers.h"
#include "dataplane/runtime/drivers/xdp_filter.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;

constexpr uint16_t ring_size = 2048;  // the driver fixes its fill ring at this

void require_xdp_support() {
  const Descriptor probe(socket(AF_XDP, SOCK_RAW | SOCK_CLOEXEC, 0));
  if (!probe && errno == EAFNOSUPPORT) throw Error("the kernel has no AF_XDP");
  if (!probe || !Descriptor(bpf_map_create(BPF_MAP_TYPE_XSKMAP, nullptr, 4, 4, 1, nullptr))) {
    throw Error("XDP needs root, or CAP_NET_RAW, CAP_NET_ADMIN, CAP_BPF and CAP_IPC_LOCK");
  }
}

class QueueTaken : public Error {
 public:
  using Error::Error;
};

class AfXdpPort : public Port {
 public:
  AfXdpPort(const PortSpec& spec, const PortPlan& plan, const KernelInterface& interface)
      : Port(spec, Driver::af_xdp, count_xdp_queues(interface.name)),
        index_(interface.index),
        asks_for_zero_copy_(spec.zero_copy),
        tags_(index_) {
    const Sockets others = own_sockets(AF_XDP);
    const std::set<int> other_objects = own_bpf_objects();
    try {
      open(interface, plan.workers, others);
    } catch (const Error&) {
      filter_.emplace(index_, own_bpf_objects(other_objects));
      // After a failure, closing writes to a small block that the driver has just freed. Taking
      // that block again keeps the write away from whatever is allocated next.
      void* freed_block = rte_zmalloc(nullptr, RTE_CACHE_LINE_SIZE, 0);
      close(own_sockets(AF_XDP, others));
      rte_free(freed_block);
      throw;
    }
    filter_.emplace(index_, own_bpf_objects(other_objects));
    sockets_ = own_sockets(AF_XDP, others);
    const auto options = socket_option<xdp_options>(by_queue_.front(), SOL_XDP, XDP_OPTIONS);
    facts_.zero_copy = (options.flags & XDP_OPTIONS_ZEROCOPY) != 0;
  }

  ~AfXdpPort() override { close(sockets_); }

  // The driver's own statistics overrun their arrays on a device of more than 16 queues.
  uint64_t device_drops() const override {
    uint64_t drops = 0;
    for (const int socket : by_queue_) {
      const auto statistics = socket_option<xdp_statistics>(socket, SOL_XDP, XDP_STATISTICS);
      drops += statistics.rx_dropped + statistics.rx_ring_full;
    }
    return drops;
  }

  // The kernel unbinds a socket only when its interface leaves, which may return with its old
  // index.
  bool has_lost_interface() override {
    is_lost_ = is_lost_ || take_error(by_queue_.front()) == ENETDOWN;
    return is_lost_;
  }

  std::string find_fault() override {
    const std::optional<KernelInterface> interface = look_up_interface(index_);
    if (!interface) return {};
    if (interface->xdp_program == 0) return "its XDP filter was detached";
    if (interface->xdp_program != filter_->id()) return "its XDP filter was replaced";
    if (!tags_.holds()) return "its device strips VLAN tags again";
    return has_all_queues(*interface) ? "" : "its device has another number of queues";
  }

  // A new port would detach the filter before it attaches one, and each of these resets a NIC.
  bool repair() override {
    const std::optional<KernelInterface> interface = look_up_interface(index_);
    if (!interface || !has_all_queues(*interface) || !filter_->attach()) return false;
    tags_.restore();
    return true;
  }

  int descriptor(uint16_t queue) const override {
    return asks_for_zero_copy_ ? by_queue_[queue] : -1;
  }

 private:
  // In copy mode an empty poll needs no system call. With zero copy the driver makes one, and only
  // with busy polling is that one that does not block.
  void open(const KernelInterface& interface, unsigned workers, Sockets known) {
    const XdpFilterFile file;
    device_.attach_virtual(
        "net_af_xdp",
        fmt::format("iface={},queue_count={},xdp_prog={}{}", interface.name, facts_.queues,
                    file.path(), asks_for_zero_copy_ ? "" : ",force_copy=1,busy_budget=0"));
    device_.configure(facts_.queues);
    // All buffers come first, so that a lack of them costs no attaching. A worker sends on the
    // first queue that it owns.
    for (unsigned queue = 0; queue < facts_.queues; ++queue)
      device_.add_pool(queue < workers ? 2 * ring_size : ring_size, BufferPool::Use::af_xdp);
    for (unsigned queue = 0; queue < facts_.queues; ++queue) {
      bind_queue(queue);
      Sockets added = own_sockets(AF_XDP, known);
      by_queue_.push_back(added.begin()->second);
      known.merge(added);
    }
    device_.start(interface.promiscuous);
  }

  // The driver drops the kernel's errno, so its words must tell.
  void bind_queue(uint16_t queue) {
    try {
      device_.set_up_queue(queue, ring_size);
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("xsk socket") == std::string_view::npos) throw;
      throw QueueTaken(fmt::format("cannot bind queue {}, which another process may hold", queue));
    }
  }

  bool has_all_queues(const KernelInterface& interface) const {
    try {
      return count_xdp_queues(interface.name) == facts_.queues;
    } catch (const Error&) {
      return false;
    }
  }

  // The driver would detach whichever program is there, a stranger's too. It also forgets its
  // sockets, and the rings of all queues but the first, which would keep them bound.
  void close(const Sockets& sockets) {
    filter_.reset();
    const WithoutCapabilities no_detaching(capability(CAP_NET_ADMIN));
    device_.close();
    close_and_unmap(sockets, AF_XDP);
  }

  unsigned index_;
  bool asks_for_zero_copy_;
  TagsInFrames tags_;
  std::optional<XdpFilter> filter_;
  Sockets sockets_;
  std::vector<int> by_queue_;  // the same sockets
  bool is_lost_ = false;
};

}  // namespace

// The kernel frees a queue some time after the death of the process that had bound it. Each attempt
// takes a new device, because a failure leaves the driver's fill ring out of step.
std::unique_ptr<Port> open_af_xdp(const PortSpec& spec, const PortPlan& plan,
                                  const KernelInterface& interface) {
  require_xdp_support();
  for (auto pause = 50ms;; pause *= 2) {
    try {
      return std::make_unique<AfXdpPort>(spec, plan, interface);
    } catch (const QueueTaken&) {
      if (pause > 2s) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace leasehold
