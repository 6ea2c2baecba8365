#include "control/services/neighbours/pinger.h"

#include <linux/rtnetlink.h>
#include <netinet/in.h>

#include <random>

#include "control/services/neighbours/filters.h"
#include "control/services/neighbours/messages.h"
#include "dataplane/kernel/failure.h"

namespace leasehold::services {
namespace {

using namespace std::chrono_literals;

union SocketAddress {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;
};

SocketAddress to_socket_address(Address address) {
  if (address.is_v4()) return {.v4 = {.sin_family = AF_INET, .sin_addr = {htonl(address.as_v4())}}};
  SocketAddress place = {.v6 = {.sin6_family = AF_INET6}};
  address.write_v6(place.v6.sin6_addr.s6_addr);
  return place;
}

Descriptor open_icmp(Family family, uint16_t identifier) {
  constexpr int type = SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC;
  Descriptor icmp(family == Family::v4 ? socket(AF_INET, type, IPPROTO_ICMP)
                                       : socket(AF_INET6, type, IPPROTO_ICMPV6));
  if (!icmp && errno == EAFNOSUPPORT) return icmp;
  if (!icmp || !sys::set_filter(icmp, echo_filter(family, identifier)))
    fail("cannot open an ICMP socket", errno);
  sys::enlarge_queue(icmp, 4 << 20);
  return icmp;
}

}  // namespace

Pinger::Pinger(Family family)
    : family_(family),
      identifier_(static_cast<uint16_t>(std::random_device()())),
      socket_(open_icmp(family, identifier_)) {}

bool Pinger::send(Address target) {
  const std::scoped_lock lock(sending_);
  const Route route = route_to(target);
  if (route == Route::none || (route == Route::on_link && !may_add_neighbour())) return false;
  const Buffer echo = write_echo_request(family_, identifier_);
  const SocketAddress to = to_socket_address(target);
  return sendto(socket_.get(), echo.data(), echo.size(), 0, &to.any, sizeof to) > 0;
}

std::optional<Address> Pinger::receive() const {
  std::array<uint8_t, 128> packet{};
  SocketAddress from{};
  socklen_t from_size = sizeof from;
  const ssize_t size =
      recvfrom(socket_.get(), packet.data(), packet.size(), 0, &from.any, &from_size);
  if (size <= 0 || !is_echo_reply(family_, Bytes(packet).first(size), identifier_))
    return std::nullopt;
  return family_ == Family::v4 ? Address::v4(ntohl(from.v4.sin_addr.s_addr))
                               : Address::v6(from.v6.sin6_addr.s6_addr);
}

// The kernel answers within the call that asks, so this does not wait.
Pinger::Route Pinger::route_to(Address target) {
  std::array<uint8_t, 16> wire{};
  target.write_v6(wire.data());
  const Bytes destination = Bytes(wire).last(target.is_v4() ? 4 : 16);
  const rtmsg question = {.rtm_family = static_cast<uint8_t>(target.is_v4() ? AF_INET : AF_INET6),
                          .rtm_dst_len = static_cast<uint8_t>(destination.size() * 8)};
  mnl_attr_put(routes_.begin(RTM_GETROUTE, NLM_F_ACK, question), RTA_DST, destination.size(),
               destination.data());
  Route route = Route::none;
  routes_.ask([&](const nlmsghdr& answer) {
    const auto attributes = NetlinkAttributes::after<rtmsg>(answer);
    const bool direct = attributes.bytes(RTA_GATEWAY).empty() && attributes.bytes(RTA_VIA).empty();
    route = direct ? Route::on_link : Route::by_gateway;
  });
  return route;
}

// With no gateway, each target takes one of the kernel's 1,024 neighbour entries for 5 s or more.
bool Pinger::may_add_neighbour() {
  constexpr auto price = 20ms;
  const auto now = std::chrono::steady_clock::now();
  if (neighbours_paid_until_ > now + 1s) return false;
  neighbours_paid_until_ = std::max(neighbours_paid_until_, now) + price;
  return true;
}

}  // namespace leasehold::services
