#include <fcntl.h>
#include <fmt/core.h>
#include <linux/filter.h>
#include <linux/if_packet.h>
#include <linux/sockios.h>
#include <rte_ethdev.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <atomic>

#include "base/descriptor.h"
#include "dataplane/kernel/failure.h"
#include "dataplane/kernel/own_sockets.h"
#include "dataplane/ports/dhcp_filter.h"
#include "dataplane/ports/sizing.h"
#include "dataplane/runtime/drivers/drivers.h"

namespace leasehold {
namespace {

// About what a UDP socket may have in the kernel's transmit queue: 200 replies.
constexpr int most_unsent_bytes = 256 << 10;

// is_for_dhcp_server() in classic BPF, which needs no privilege, less the host's own frames. The
// kernel has set the VLAN tag aside by now. Jumps count the instructions to skip.
constexpr sock_filter dhcp_only[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<uint32_t>(SKF_AD_OFF + SKF_AD_PKTTYPE)),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PACKET_OUTGOING, 17, 0),
    BPF_STMT(BPF_LD | BPF_H | BPF_ABS, 12),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ether_type_ipv4, 0, 6),
    // IPv4
    BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 14 + 9),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ip_protocol_udp, 0, 13),
    BPF_STMT(BPF_LD | BPF_H | BPF_ABS, 14 + 6),
    BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, ipv4_fragment_offset_mask, 11, 0),
    BPF_STMT(BPF_LDX | BPF_B | BPF_MSH, 14),
    BPF_STMT(BPF_JMP | BPF_JA, 4),
    // IPv6
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ether_type_ipv6, 0, 8),
    BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 14 + 6),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ip_protocol_udp, 0, 6),
    BPF_STMT(BPF_LDX | BPF_W | BPF_IMM, 40),
    // UDP, after an IP header of X bytes
    BPF_STMT(BPF_LD | BPF_H | BPF_IND, 14 + 2),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, dhcp4_server_port, 2, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, dhcp6_server_port, 1, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, pxe_server_port, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
    BPF_STMT(BPF_RET | BPF_K, 0),
};

void attach_filter(int socket) {
  const sock_fprog program = {std::size(dhcp_only), const_cast<sock_filter*>(dhcp_only)};
  if (setsockopt(socket, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program) != 0) {
    fail("cannot attach the socket filter", errno);
  }
}

// With its ring full, the driver waits until the socket is writable. One whose buffer is far
// larger than the ring always is.
void never_block_sending(int socket) {
  const int bytes = 256 << 20;
  if (setsockopt(socket, SOL_SOCKET, SO_SNDBUFFORCE, &bytes, sizeof bytes) != 0) {
    fail("cannot enlarge the send buffer", errno);
  }
}

// This tells the driver's sockets from those that another thread opens meanwhile.
bool has_rings(int socket) {
  return socket_option<int>(socket, SOL_PACKET, PACKET_VERSION) == TPACKET_V2;
}

// Negative once that has left.
int bound_interface(int socket) {
  sockaddr_ll place{};
  socklen_t size = sizeof place;
  getsockname(socket, reinterpret_cast<sockaddr*>(&place), &size);
  return place.sll_ifindex;
}

bool may_lock(size_t bytes) {
  void* probe = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
  return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

// The driver locks both rings of each queue in memory, and a container may allow little of that.
unsigned ring_slots(const PortPlan& plan) {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  unsigned slots = packet_ring_slots(plan.queues);
  if (limit.rlim_cur == RLIM_INFINITY || may_lock(limit.rlim_cur + getpagesize())) return slots;
  for (; slots >= packet_slots_per_block; slots /= 2) {
    const uint64_t rings = uint64_t{2} * plan.packet_queues_in_all * slots * packet_slot_size;
    if (rings + plan.bytes_locked_for_pci <= limit.rlim_cur) return slots;
  }
  throw Error("too little memory may be locked; raise `ulimit -l`, or grant CAP_IPC_LOCK");
}

class AfPacketPort : public Port {
 public:
  AfPacketPort(const PortSpec& spec, const PortPlan& plan, const KernelInterface& interface)
      : Port(spec, Driver::af_packet, plan.queues), slots_(ring_slots(plan)) {
    attach(interface);
    for (const auto& [cookie, socket] : sockets_) {
      attach_filter(socket);
      never_block_sending(socket);
    }
    // Frames are copied to and from the kernel's rings, so buffers are held only for a burst.
    device_.set_up(facts_.queues, 0, 0, BufferPool::Use::copied);
    start_without_writing_mac(interface);
    discard_unfiltered_frames();
  }

  // Reading the kernel's count resets it.
  uint64_t device_drops() const override {
    for (const auto& [cookie, socket] : sockets_) {
      drops_ += socket_option<tpacket_stats>(socket, SOL_PACKET, PACKET_STATISTICS).tp_drops;
    }
    return drops_;
  }

  // An interface that went down has left an error, which would cost the next reply.
  bool has_lost_interface() override {
    for (const auto& [cookie, socket] : sockets_) take_error(socket);
    return bound_interface(sockets_.begin()->second) < 0;
  }

  bool needs_care() const override { return true; }

  bool is_congested() const override {
    int total = 0;
    for (const auto& [cookie, socket] : sockets_) {
      int unsent = 0;
      ioctl(socket, SIOCOUTQ, &unsent);
      total += unsent;
    }
    return total > most_unsent_bytes;
  }

 private:
  // Replies pass the queueing discipline, so that they take turns with the host's frames, and
  // tcpdump shows them.
  void attach(const KernelInterface& interface) {
    const Sockets others = own_sockets(AF_PACKET);
    device_.attach_virtual(
        "net_af_packet",
        fmt::format("iface={},qpairs={},blocksz={},framesz={},framecnt={},qdisc_bypass=0",
                    interface.name, facts_.queues, packet_slots_per_block * packet_slot_size,
                    packet_slot_size, slots_));
    sockets_ = own_sockets(AF_PACKET, others);
    std::erase_if(sockets_, [](const auto& entry) { return !has_rings(entry.second); });
  }

  // Starting writes the interface's MAC back to it. The kernel would then forget its neighbours,
  // and some NICs would reset. The driver writes through one of its sockets and ignores a failure,
  // so their numbers stand for something else meanwhile.
  void start_without_writing_mac(const KernelInterface& interface) {
    const Descriptor no_socket(eventfd(0, EFD_CLOEXEC));
    std::map<int, Descriptor> hidden;
    for (const auto& [cookie, socket] : sockets_) {
      Descriptor copy(fcntl(socket, F_DUPFD_CLOEXEC, 0));
      if (!copy || dup3(no_socket.get(), socket, O_CLOEXEC) < 0) fail("cannot start", errno);
      hidden.emplace(socket, std::move(copy));
    }
    device_.start(interface.promiscuous);
    for (const auto& [socket, copy] : hidden) dup3(copy.get(), socket, O_CLOEXEC);
  }

  // The sockets were listening before they had their filter.
  void discard_unfiltered_frames() {
    for (unsigned queue = 0; queue < facts_.queues; ++queue) {
      for (unsigned count = 0; count < slots_; ++count) {
        rte_mbuf* buffer = nullptr;
        if (rte_eth_rx_burst(device_.id(), queue, &buffer, 1) == 0) break;
        rte_pktmbuf_free(buffer);
      }
    }
  }

  unsigned slots_;
  Sockets sockets_;
  mutable std::atomic<uint64_t> drops_{0};
};

}  // namespace

std::unique_ptr<Port> open_af_packet(const PortSpec& spec, const PortPlan& plan,
                                     const KernelInterface& interface) {
  if (!Descriptor(socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0))) {
    fail("cannot open a packet socket", errno);
  }
  if (!interface.up) {
    throw Error(fmt::format("{0} is down; run `ip link set {0} up`", interface.name));
  }
  return std::make_unique<AfPacketPort>(spec, plan, interface);
}

}  // namespace leasehold
