#include <fmt/core.h>
#include <linux/filter.h>
#include <linux/if_packet.h>
#include <rte_ethdev.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <atomic>
#include <bit>

#include "dataplane/runtime/dhcp_filter.h"
#include "dataplane/runtime/drivers/drivers.h"
#include "dataplane/runtime/kernel/failure.h"
#include "dataplane/runtime/kernel/own_sockets.h"

namespace leasehold {
namespace {

constexpr unsigned frames_per_port = 8192;
constexpr unsigned least_frames_per_queue = 2048;
constexpr unsigned slot_size = 2048;
constexpr unsigned slots_per_block = 16;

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
  int version = TPACKET_V1;
  socklen_t size = sizeof version;
  getsockopt(socket, SOL_PACKET, PACKET_VERSION, &version, &size);
  return version == TPACKET_V2;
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
// Half of the allowance is then left for further ports.
unsigned ring_slots(unsigned queues) {
  const unsigned wanted = std::max(frames_per_port / queues, least_frames_per_queue);
  for (unsigned slots = std::bit_floor(wanted); slots >= slots_per_block; slots /= 2) {
    const size_t bytes = size_t{2} * queues * slots * slot_size;
    if (may_lock(slots == slots_per_block ? bytes : 2 * bytes)) return slots;
  }
  throw Error("too little memory may be locked; raise `ulimit -l`, or grant CAP_IPC_LOCK");
}

class AfPacketPort : public Port {
 public:
  AfPacketPort(const PortSpec& spec, unsigned queues, std::string fallback_reason)
      : Port(spec, Driver::af_packet, queues) {
    facts_.kernel_interface = spec.interface;
    facts_.fallback_reason = std::move(fallback_reason);
    const KernelInterface interface = find_interface(spec.interface);
    if (!interface.up) {
      throw Error(fmt::format("it is down; run `ip link set {} up`", interface.name));
    }
    attach(interface);
    for (const auto& [cookie, socket] : sockets_) {
      attach_filter(socket);
      never_block_sending(socket);
    }
    // Frames are copied to and from the kernel's rings, so buffers are held only for a burst.
    device_.open(queues, 0, 0, interface.promiscuous);
    discard_unfiltered_frames();
  }

  // Reading the kernel's count resets it.
  uint64_t device_drops() const override {
    for (const auto& [cookie, socket] : sockets_) {
      tpacket_stats stats{};
      socklen_t size = sizeof stats;
      getsockopt(socket, SOL_PACKET, PACKET_STATISTICS, &stats, &size);
      drops_ += stats.tp_drops;
    }
    return drops_;
  }

  // An interface that went down has left an error, which would cost the next reply.
  bool has_lost_interface() override {
    for (const auto& [cookie, socket] : sockets_) take_error(socket);
    const int index = bound_interface(sockets_.begin()->second);
    return index < 0 || has_lost_name(index, facts_.name);
  }

 private:
  // Replies pass the queueing discipline, so that tcpdump shows them.
  void attach(const KernelInterface& interface) {
    const Sockets others = own_sockets(AF_PACKET);
    device_.attach_virtual(
        "net_af_packet",
        fmt::format("iface={},qpairs={},blocksz={},framesz={},framecnt={},qdisc_bypass=0",
                    interface.name, facts_.queues, slots_per_block * slot_size, slot_size,
                    ring_slots(facts_.queues)));
    sockets_ = own_sockets(AF_PACKET, others);
    std::erase_if(sockets_, [](const auto& entry) { return !has_rings(entry.second); });
  }

  // The sockets were listening before they had their filter.
  void discard_unfiltered_frames() {
    for (unsigned queue = 0; queue < facts_.queues; ++queue) {
      for (unsigned count = 0; count < frames_per_port; ++count) {
        rte_mbuf* buffer = nullptr;
        if (rte_eth_rx_burst(device_.id(), queue, &buffer, 1) == 0) break;
        rte_pktmbuf_free(buffer);
      }
    }
  }

  Sockets sockets_;
  mutable std::atomic<uint64_t> drops_{0};
};

}  // namespace

std::unique_ptr<Port> open_af_packet(const PortSpec& spec, unsigned workers,
                                     std::string fallback_reason) {
  if (!Descriptor(socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0))) {
    fail("cannot open a packet socket", errno);
  }
  return std::make_unique<AfPacketPort>(spec, queue_count(spec, workers),
                                        std::move(fallback_reason));
}

}  // namespace leasehold
