#include "control/services/advertising/router_socket.h"

#include <fmt/core.h>
#include <netinet/icmp6.h>
#include <netinet/in.h>

#include <system_error>

#include "base/error.h"
#include "control/services/advertising/advertisement.h"
#include "control/sys/network/sockets.h"

namespace leasehold::services {
namespace {

constexpr Address all_nodes(Uint128{0xff02} << 112 | 1);
constexpr Address all_routers(Uint128{0xff02} << 112 | 2);
constexpr int link_hop_limit = 255;
constexpr size_t most_at_once = 256;

in6_addr native(Address address) {
  in6_addr bytes{};
  address.write_v6(bytes.s6_addr);
  return bytes;
}

// A message with one piece of ancillary data.
template <class Value>
struct PacketInfoMessage {
  PacketInfoMessage(void* bytes, size_t size) : data{bytes, size} {}
  PacketInfoMessage(const PacketInfoMessage&) = delete;

  sockaddr_in6 peer{.sin6_family = AF_INET6};
  iovec data;
  alignas(cmsghdr) std::array<uint8_t, CMSG_SPACE(sizeof(Value))> ancillary{};
  msghdr header{&peer, sizeof peer, &data, 1, ancillary.data(), ancillary.size()};
};

}  // namespace

RouterSocket::RouterSocket(const Interface& interface)
    : socket_(socket(AF_INET6, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, IPPROTO_ICMPV6)),
      kernel_index_(interface.kernel_index) {
  icmp6_filter solicitations{};
  ICMP6_FILTER_SETBLOCKALL(&solicitations);
  ICMP6_FILTER_SETPASS(ND_ROUTER_SOLICIT, &solicitations);
  const bool is_ready = socket_ &&
                        set_option(socket_, SOL_SOCKET, SO_BINDTOIFINDEX, kernel_index_) &&
                        set_option(socket_, IPPROTO_ICMPV6, ICMP6_FILTER, solicitations) &&
                        set_option(socket_, IPPROTO_IPV6, IPV6_RECVHOPLIMIT, 1) &&
                        set_option(socket_, IPPROTO_IPV6, IPV6_UNICAST_HOPS, link_hop_limit) &&
                        set_option(socket_, IPPROTO_IPV6, IPV6_MULTICAST_HOPS, link_hop_limit) &&
                        set_option(socket_, IPPROTO_IPV6, IPV6_MULTICAST_LOOP, 0) &&
                        set_option(socket_, IPPROTO_IPV6, IPV6_JOIN_GROUP,
                                   ipv6_mreq{native(all_routers), kernel_index_});
  if (is_ready) return;
  throw Error(fmt::format(
      "cannot send router advertisements on {}: {}; they need CAP_NET_RAW and IPv6 there",
      interface.name, std::generic_category().message(errno)));
}

std::vector<Address> RouterSocket::read_solicitations() const {
  std::vector<Address> senders;
  std::array<uint8_t, 1500> message;
  for (size_t read = 0; read < most_at_once; ++read) {
    PacketInfoMessage<int> entry(message.data(), message.size());
    const ssize_t size = recvmsg(socket_.get(), &entry.header, 0);
    if (size < 0) break;
    const cmsghdr* hops = CMSG_FIRSTHDR(&entry.header);
    const Address sender = Address::v6(entry.peer.sin6_addr.s6_addr);
    if (hops != nullptr && is_router_solicitation(Bytes(message).first(static_cast<size_t>(size)),
                                                  sender, load<int>(CMSG_DATA(hops)))) {
      senders.push_back(sender);
    }
  }
  return senders;
}

// A failure, as while the address is still tentative, is made good by the next advertisement.
void RouterSocket::send(Bytes message, Address link_local, Address to) const {
  PacketInfoMessage<in6_pktinfo> entry(const_cast<uint8_t*>(message.data()), message.size());
  entry.peer.sin6_addr = native(to ? to : all_nodes);
  entry.peer.sin6_scope_id = kernel_index_;
  cmsghdr* source = CMSG_FIRSTHDR(&entry.header);
  source->cmsg_len = CMSG_LEN(sizeof(in6_pktinfo));
  source->cmsg_level = IPPROTO_IPV6;
  source->cmsg_type = IPV6_PKTINFO;
  store(CMSG_DATA(source), in6_pktinfo{native(link_local), kernel_index_});
  sendmsg(socket_.get(), &entry.header, 0);
}

}  // namespace leasehold::services
