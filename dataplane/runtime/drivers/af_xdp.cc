#include <bpf/bpf.h>
#include <fmt/core.h>
#include <rte_malloc.h>
#include <sys/socket.h>

#include <chrono>
#include <thread>

#include "dataplane/runtime/drivers/drivers.h"
#include "dataplane/runtime/drivers/xdp_filter.h"
#include "dataplane/runtime/kernel/ethtool.h"
#include "dataplane/runtime/kernel/own_sockets.h"
#include "lease-db/error.h"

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

// On closing, DPDK detaches whichever program is there, so it must never meet a stranger's.
void require_no_program(const KernelInterface& interface) {
  if (interface.xdp_program == 0) return;
  throw Error(fmt::format("XDP program {} is attached already", interface.xdp_program));
}

// DHCP may hash to any receive queue, so all are bound, whatever the configuration asks for.
unsigned receive_queues(const std::string& interface) {
  const Channels channels = read_channels(interface);
  const unsigned bindable = std::max(channels.combined, 1U);
  if (channels.combined + channels.receive_only > bindable) {
    throw Error("the device has receive-only queues, which DPDK cannot bind");
  }
  return bindable;
}

class QueueTaken : public Error {
 public:
  using Error::Error;
};

class AfXdpPort : public Port {
 public:
  AfXdpPort(const PortSpec& spec, const KernelInterface& interface, unsigned workers)
      : Port(spec, Driver::af_xdp, receive_queues(interface.name)),
        tags_(interface.name),
        index_(interface.index) {
    facts_.kernel_interface = interface.name;
    const Sockets others = own_sockets(AF_XDP);
    const std::set<int> other_objects = own_bpf_objects();
    try {
      open(interface, workers);
    } catch (const Error&) {
      adopt_objects(other_objects);
      // After a failure, closing writes to a small block that the driver has just freed. Taking
      // that block again keeps the write away from whatever is allocated next.
      void* freed_block = rte_zmalloc(nullptr, RTE_CACHE_LINE_SIZE, 0);
      close(own_sockets(AF_XDP, others));
      rte_free(freed_block);
      throw;
    }
    adopt_objects(other_objects);
    sockets_ = own_sockets(AF_XDP, others);
  }

  ~AfXdpPort() override { close(sockets_); }

  // The kernel unbinds a socket only when its interface leaves, which may return with its old
  // index.
  bool has_lost_interface() override {
    is_lost_ = is_lost_ || take_error(sockets_.begin()->second) == ENETDOWN ||
               has_lost_name(index_, facts_.name);
    return is_lost_;
  }

 private:
  // The driver never closes the filter and its map, and a port may be opened any number of times.
  void adopt_objects(const std::set<int>& others) {
    for (const int object : own_bpf_objects(others)) objects_.emplace_back(object);
  }

  void open(const KernelInterface& interface, unsigned workers) {
    const XdpFilterFile filter;
    device_.attach_virtual("net_af_xdp", fmt::format("iface={},queue_count={},xdp_prog={}",
                                                     interface.name, facts_.queues, filter.path()));
    device_.configure(facts_.queues);
    for (unsigned queue = 0; queue < facts_.queues; ++queue) {
      // A worker sends on the first queue that it owns.
      bind_queue(queue, queue < workers ? 2 * ring_size : ring_size);
    }
    device_.start(interface.promiscuous);
    remember_own_filter(find_interface(interface.name));
  }

  // The driver attaches the filter first and binds second, and does not tell which failed.
  void bind_queue(uint16_t queue, unsigned buffers) {
    try {
      device_.set_up_queue(queue, ring_size, buffers, BufferPool::Stride::page);
    } catch (const Error& error) {
      if (find_interface(facts_.name).xdp_program != 0) throw QueueTaken(error.what());
      throw;
    }
  }

  // The driver forgets to close its sockets, which would keep the queues bound.
  void close(const Sockets& sockets) {
    device_.close();
    for (const auto& [cookie, socket] : own_sockets(AF_XDP)) {
      if (sockets.contains(cookie)) ::close(socket);
    }
  }

  TagsInFrames tags_;
  unsigned index_;
  Sockets sockets_;
  std::vector<Descriptor> objects_;
  bool is_lost_ = false;
};

// The kernel frees a queue some time after the death of the process that had bound it. Each attempt
// takes a new device, because a failure leaves the driver's fill ring out of step.
std::unique_ptr<Port> open_patiently(const PortSpec& spec, unsigned workers) {
  for (auto pause = 50ms;; pause *= 2) {
    const KernelInterface interface = find_interface(spec.interface);
    require_no_program(interface);
    try {
      return std::make_unique<AfXdpPort>(spec, interface, workers);
    } catch (const QueueTaken&) {
      if (pause > 2s) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace

std::unique_ptr<Port> open_af_xdp(const PortSpec& spec, unsigned workers) {
  try {
    require_xdp_support();
    return open_patiently(spec, workers);
  } catch (const Error& error) {
    if (spec.driver == Driver::automatic) throw;
    throw Error(fmt::format("{}; driver = \"af-packet\" does without XDP", error.what()));
  }
}

}  // namespace leasehold
