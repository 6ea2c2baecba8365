#include "tools/leasestorm/port.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "lease-db/error.h"

namespace leasehold::storm {
namespace {

constexpr unsigned ring_block_size = 1 << 16;
constexpr int send_buffer_size = 8 << 20;

void require(bool success, const char* action) {
  if (!success) throw std::system_error(errno, std::generic_category(), action);
}

// It has no protocol yet, so it takes no frames from other interfaces before it is bound.
int open_socket() {
  const int descriptor = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
  if (descriptor < 0 && errno == EPERM) {
    throw Error("no permission to open a packet socket; run as root or with CAP_NET_RAW");
  }
  require(descriptor >= 0, "cannot open a packet socket");
  return descriptor;
}

void set_option(int socket, int name, const auto& value) {
  require(setsockopt(socket, SOL_PACKET, name, &value, sizeof value) == 0,
          "cannot set up the packet socket");
}

}  // namespace

Port::Socket::~Socket() { close(descriptor); }

void Port::Unmap::operator()(uint8_t* ring) const { munmap(ring, ring_size); }

Port::Port(const std::string& interface) : socket_{open_socket()} {
  const auto index = static_cast<int>(if_nametoindex(interface.c_str()));
  if (index == 0) {
    throw Error(fmt::format("there is no interface {}; `ip link` lists them", interface));
  }
  inspect(interface);
  map_ring();
  const int fd = socket_.descriptor;
  set_option(fd, PACKET_QDISC_BYPASS, 1);
  set_option(fd, PACKET_IGNORE_OUTGOING, 1);
  set_option(fd, PACKET_ADD_MEMBERSHIP, packet_mreq{index, PACKET_MR_PROMISC});
  // This needs CAP_NET_ADMIN. Without it, a long burst may show as dropped frames.
  setsockopt(fd, SOL_SOCKET, SO_SNDBUFFORCE, &send_buffer_size, sizeof send_buffer_size);
  const sockaddr_ll address{AF_PACKET, htons(ETH_P_ALL), index};
  require(bind(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
          "cannot bind the packet socket");

  for (size_t i = 0; i < batch_size; ++i) {
    vectors_[i].iov_base = outgoing_[i].data();
    messages_[i].msg_hdr = {.msg_iov = &vectors_[i], .msg_iovlen = 1};
  }
}

void Port::inspect(const std::string& interface) {
  ifreq request{};
  interface.copy(request.ifr_name, IFNAMSIZ - 1);
  require(ioctl(socket_.descriptor, SIOCGIFFLAGS, &request) == 0, "cannot read interface flags");
  if ((request.ifr_flags & IFF_UP) == 0) {
    throw Error(fmt::format("{0} is down; run `ip link set {0} up`", interface));
  }
  require(ioctl(socket_.descriptor, SIOCGIFHWADDR, &request) == 0, "cannot read the MAC");
  if (request.ifr_hwaddr.sa_family != ARPHRD_ETHER) {
    throw Error(fmt::format("{} is not Ethernet; use a NIC, a veth or a bridge", interface));
  }
  mac_ = Mac::from(reinterpret_cast<const uint8_t*>(request.ifr_hwaddr.sa_data));
}

// Version 3 holds frames back until a block fills, which would count as the server's latency.
void Port::map_ring() {
  set_option(socket_.descriptor, PACKET_VERSION, int{TPACKET_V2});
  set_option(socket_.descriptor, PACKET_RX_RING,
             tpacket_req{ring_block_size, ring_size / ring_block_size, slot_size, slot_count});
  void* ring = mmap(nullptr, ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, socket_.descriptor, 0);
  require(ring != MAP_FAILED, "cannot map the receive ring");
  ring_.reset(static_cast<uint8_t*>(ring));
}

void Port::queue(size_t size) {
  if (size == 0) return;
  vectors_[queued_++].iov_len = size;
  if (queued_ == batch_size) flush();
}

// A frame that the interface refuses is lost as on a wire, and its client will send it again.
void Port::flush() {
  for (size_t done = 0; done < queued_;) {
    const int sent = sendmmsg(socket_.descriptor, &messages_[done], queued_ - done, MSG_DONTWAIT);
    if (sent <= 0) ++dropped_;
    done += std::max(sent, 1);
  }
  queued_ = 0;
}

void Port::wait(Time limit) {
  if (limit <= Time::zero()) return;
  const timespec timeout{limit.count() / std::nano::den, limit.count() % std::nano::den};
  pollfd watch{socket_.descriptor, POLLIN};
  if (ppoll(&watch, 1, &timeout, nullptr) > 0 && (watch.revents & POLLERR) != 0) {
    // The link went down. Until that error is fetched, every wait would return at once.
    int error = 0;
    socklen_t size = sizeof error;
    getsockopt(socket_.descriptor, SOL_SOCKET, SO_ERROR, &error, &size);
  }
}

uint64_t Port::dropped() {
  tpacket_stats since_last{};
  socklen_t size = sizeof since_last;
  getsockopt(socket_.descriptor, SOL_PACKET, PACKET_STATISTICS, &since_last, &size);
  return dropped_ += since_last.tp_drops;
}

}  // namespace leasehold::storm
