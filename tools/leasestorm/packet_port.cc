#include <arpa/inet.h>
#include <fmt/core.h>
#include <linux/if_packet.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <atomic>

#include "base/error.h"
#include "tools/leasestorm/system.h"
#include "tools/leasestorm/transport.h"

namespace leasehold::storm {
namespace {

// An odd number of cache lines, so that the slots spread over all sets of the cache.
constexpr unsigned slot_size = 25 * cache_line;
constexpr unsigned block_size = 1 << 16, slots_per_block = block_size / slot_size;
constexpr int send_buffer_size = 8 << 20;

void set_option(const Descriptor& socket, int name, const auto& value) {
  require(setsockopt(socket.get(), SOL_PACKET, name, &value, sizeof value) == 0,
          "cannot set up the packet socket");
}

// It has no protocol yet, so it takes no frames from other interfaces before it is bound.
Descriptor open_socket(unsigned blocks) {
  Descriptor opened(socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0));
  if (!opened && errno == EPERM) {
    throw Error("no permission to open a packet socket; run as root or with CAP_NET_RAW");
  }
  require(bool(opened), "cannot open a packet socket");
  // Version 3 holds frames back until a block fills, which would count as the server's latency.
  set_option(opened, PACKET_VERSION, int{TPACKET_V2});
  set_option(opened, PACKET_RX_RING,
             tpacket_req{block_size, blocks, slot_size, blocks * slots_per_block});
  return opened;
}

// A promiscuous packet socket. Frames come in through a mapped ring, and go out in batches that
// bypass the queueing discipline.
class PacketPort final : public Transport {
 public:
  PacketPort(const std::string& interface, unsigned blocks)
      : socket_(open_socket(blocks)),
        ring_(socket_, size_t{blocks} * block_size),
        slot_count_(blocks * slots_per_block) {
    const auto index = static_cast<int>(if_nametoindex(interface.c_str()));
    if (index == 0) {
      throw Error(fmt::format("there is no interface {}; `ip link` lists them", interface));
    }
    inspect(interface);
    bind_to(index);
    for (size_t i = 0; i < batch_size; ++i) {
      vectors_[i].iov_base = outgoing_[i].data();
      messages_[i].msg_hdr = {.msg_iov = &vectors_[i], .msg_iovlen = 1};
    }
  }

  Mac mac() const override { return mac_; }
  FrameSpace space() override { return outgoing_[queued_]; }

  void queue(size_t size) override {
    if (size == 0) return;
    vectors_[queued_++].iov_len = size;
    if (queued_ == batch_size) flush();
  }

  // A frame that the interface refuses is lost as on a wire, and its client will send it again.
  void flush() override {
    for (size_t done = 0; done < queued_;) {
      const int sent = sendmmsg(socket_.get(), &messages_[done], queued_ - done, MSG_DONTWAIT);
      if (sent <= 0) ++dropped_;
      done += std::max(sent, 1);
    }
    queued_ = 0;
  }

  std::span<const Arrival> receive() override {
    for (; lent_ > 0; --lent_) {
      std::atomic_ref(slot(first_slot_++).tp_status)
          .store(TP_STATUS_KERNEL, std::memory_order_release);
    }
    for (; lent_ < batch_size; ++lent_) {
      tpacket2_hdr& header = slot(first_slot_ + lent_);
      const uint32_t status = std::atomic_ref(header.tp_status).load(std::memory_order_acquire);
      if ((status & TP_STATUS_USER) == 0) break;
      arrivals_[lent_] = {
          {reinterpret_cast<const uint8_t*>(&header) + header.tp_mac, header.tp_snaplen},
          (status & TP_STATUS_CSUMNOTREADY) != 0 ? UdpChecksum::unfinished : UdpChecksum::finished};
      prefetch(arrivals_[lent_].frame);
    }
    return {arrivals_.data(), lent_};
  }

  void wait(Time limit) override {
    if (limit <= Time::zero()) return;
    const timespec timeout = timespec_of(limit);
    pollfd watch{socket_.get(), POLLIN};
    if (ppoll(&watch, 1, &timeout, nullptr) > 0 && (watch.revents & POLLERR) != 0) {
      // The link went down. Until that error is fetched, every wait would return at once.
      int error = 0;
      socklen_t size = sizeof error;
      getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    }
  }

  uint64_t dropped() override {
    tpacket_stats since_last{};
    socklen_t size = sizeof since_last;
    getsockopt(socket_.get(), SOL_PACKET, PACKET_STATISTICS, &since_last, &size);
    return dropped_ += since_last.tp_drops;
  }

 private:
  void inspect(const std::string& interface) {
    ifreq request{};
    interface.copy(request.ifr_name, IFNAMSIZ - 1);
    require(ioctl(socket_.get(), SIOCGIFFLAGS, &request) == 0, "cannot read interface flags");
    if ((request.ifr_flags & IFF_UP) == 0) {
      throw Error(fmt::format("{0} is down; run `ip link set {0} up`", interface));
    }
    require(ioctl(socket_.get(), SIOCGIFHWADDR, &request) == 0, "cannot read the MAC");
    if (request.ifr_hwaddr.sa_family != ARPHRD_ETHER) {
      throw Error(fmt::format("{} is not Ethernet; use a NIC, a veth or a bridge", interface));
    }
    mac_ = Mac::from(reinterpret_cast<const uint8_t*>(request.ifr_hwaddr.sa_data));
  }

  void bind_to(int index) {
    set_option(socket_, PACKET_QDISC_BYPASS, 1);
    set_option(socket_, PACKET_IGNORE_OUTGOING, 1);
    set_option(socket_, PACKET_ADD_MEMBERSHIP, packet_mreq{index, PACKET_MR_PROMISC});
    // This needs CAP_NET_ADMIN. Without it, a long burst may show as dropped frames.
    setsockopt(socket_.get(), SOL_SOCKET, SO_SNDBUFFORCE, &send_buffer_size,
               sizeof send_buffer_size);
    const sockaddr_ll address{AF_PACKET, htons(ETH_P_ALL), index};
    require(bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
            "cannot bind the packet socket");
  }

  tpacket2_hdr& slot(size_t number) const {
    const size_t index = number % slot_count_;
    return *reinterpret_cast<tpacket2_hdr*>(
        ring_.at(index / slots_per_block * block_size + index % slots_per_block * slot_size));
  }

  Descriptor socket_;
  Mapping ring_;
  unsigned slot_count_;
  Mac mac_;
  size_t first_slot_ = 0;
  size_t lent_ = 0;  // Slots from the first on that the caller is reading.
  std::array<Arrival, batch_size> arrivals_{};

  std::array<std::array<uint8_t, max_request_size>, batch_size> outgoing_{};
  std::array<iovec, batch_size> vectors_{};
  std::array<mmsghdr, batch_size> messages_{};
  size_t queued_ = 0;
  uint64_t dropped_ = 0;
};

}  // namespace

std::unique_ptr<Transport> open_packet_port(const std::string& interface, uint32_t window) {
  return std::make_unique<PacketPort>(interface, slots_for(window) / slots_per_block + 1);
}

}  // namespace leasehold::storm
