#include "control/http/tcp_socket.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <memory>
#include <system_error>

#include "base/error.h"

namespace leasehold::http {

// Accepted sockets inherit the options. A silent stream notices a dead peer within two minutes.
Descriptor listen_tcp(const std::string& address, uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* local = nullptr;
  if (getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &local) != 0)
    throw Error(address + " is not an address to listen on");
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(local, freeaddrinfo);

  Descriptor listener(socket(local->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!listener || !set_option(listener, IPPROTO_TCP, TCP_NODELAY, 1) ||
      !set_option(listener, SOL_SOCKET, SO_KEEPALIVE, 1) ||
      !set_option(listener, IPPROTO_TCP, TCP_KEEPIDLE, 60) ||
      !set_option(listener, IPPROTO_TCP, TCP_KEEPINTVL, 10) ||
      !set_option(listener, IPPROTO_TCP, TCP_KEEPCNT, 6) ||
      !set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1) ||
      bind(listener.get(), local->ai_addr, local->ai_addrlen) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    throw Error(fmt::format(
        "cannot listen on port {} of {}: {}; set listen to a free port on an address of this host",
        port, address, std::generic_category().message(errno)));
  }
  return listener;
}

uint16_t port_of(const Descriptor& socket) {
  sockaddr_in6 local{};  // IPv4 has its port in the same place
  socklen_t size = sizeof local;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&local), &size);
  return ntohs(local.sin6_port);
}

}  // namespace leasehold::http
