#include "control/sys/network/guard_sockets.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/in.h>

#include "control/sys/network/sockets.h"
#include "dataplane/kernel/failure.h"
#include "dataplane/ports/dhcp_filter.h"

namespace leasehold::sys {
namespace {

bool discard_input(const Descriptor& socket) {
  return set_filter(socket, {BPF_STMT(BPF_RET | BPF_K, 0)});
}

bool bind_port(const Descriptor& socket, int family, uint16_t port) {
  if (family == AF_INET) {
    const sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(port)};
    return bind(socket.get(), reinterpret_cast<const sockaddr*>(&any), sizeof any) == 0;
  }
  const sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
  return set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 1) &&
         bind(socket.get(), reinterpret_cast<const sockaddr*>(&any), sizeof any) == 0;
}

// Empty on a kernel without that family.
Descriptor hold(const Interface& interface, int family, uint16_t port) {
  Descriptor guard(socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!guard && errno == EAFNOSUPPORT) return guard;
  if (guard && discard_input(guard) &&
      set_option(guard, SOL_SOCKET, SO_BINDTOIFINDEX, interface.kernel_index) &&
      bind_port(guard, family, port)) {
    return guard;
  }
  const int error = errno;
  const std::string what = fmt::format("cannot hold UDP port {} on {}", port, interface.name);
  if (error != EADDRINUSE) fail(what, error);
  throw Error(fmt::format(
      "{}: another DHCP server or relay has it; stop that program (`ss -ulpn sport = :{}` names "
      "it), or bind it to other interfaces",
      what, port));
}

// RFC 8415 §7.1. This fails where IPv6 is off, and then there is nothing to hear.
void join_server_groups(const Descriptor& socket, const Interface& interface) {
  for (const char* group : {"ff02::1:2", "ff05::1:3"}) {
    ipv6_mreq request = {.ipv6mr_interface = interface.kernel_index};
    inet_pton(AF_INET6, group, &request.ipv6mr_multiaddr);
    set_option(socket, IPPROTO_IPV6, IPV6_JOIN_GROUP, request);
  }
}

std::vector<Descriptor> guard(const Interface& interface) {
  std::vector<Descriptor> sockets;
  sockets.push_back(hold(interface, AF_INET, dhcp4_server_port));
  sockets.push_back(hold(interface, AF_INET, pxe_server_port));
  sockets.push_back(hold(interface, AF_INET6, pxe_server_port));
  sockets.push_back(hold(interface, AF_INET6, dhcp6_server_port));
  join_server_groups(sockets.back(), interface);
  return sockets;
}

}  // namespace

void GuardSockets::follow(const Network& network) { sockets_.follow(network, guard); }

}  // namespace leasehold::sys
