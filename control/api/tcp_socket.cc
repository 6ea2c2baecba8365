#include "control/api/tcp_socket.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include <condition_variable>
#include <cstring>
#include <mutex>
#include <system_error>
#include <thread>

namespace leasehold::api {
namespace {

struct Lookup {
  int code = 0;
  std::vector<SocketAddress> addresses;
};

Lookup look_up(const std::string& host, uint16_t port, int flags) {
  const addrinfo hints{.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  Lookup found{.code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first)};
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    SocketAddress& address = found.addresses.emplace_back();
    address.size = each->ai_addrlen;
    std::memcpy(&address.storage, each->ai_addr, address.size);
  }
  if (first != nullptr) freeaddrinfo(first);
  return found;
}

// The resolver takes no deadline and cannot be interrupted, so it gets a thread to be left behind.
Lookup look_up_name(const std::string& host, uint16_t port, Connection::Clock::time_point deadline,
                    const std::stop_token& stop) {
  struct Shared {
    std::mutex mutex;
    std::condition_variable_any done;
    std::optional<Lookup> found;
  };
  const auto shared = std::make_shared<Shared>();
  std::thread([shared, host, port] {
    Lookup found = look_up(host, port, 0);
    const std::scoped_lock lock(shared->mutex);
    shared->found = std::move(found);
    shared->done.notify_one();
  }).detach();
  std::unique_lock lock(shared->mutex);
  shared->done.wait_until(lock, stop, deadline, [&] { return shared->found.has_value(); });
  return shared->found.value_or(Lookup{.code = EAI_AGAIN});
}

void set_option(const Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

// Accepted sockets inherit the options. A silent stream notices a dead peer within two minutes.
Descriptor new_socket(const SocketAddress& address, int flags) {
  Descriptor made(socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
  if (!made) throw ConnectionError(std::generic_category().message(errno));
  set_option(made, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(made, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(made, IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set_option(made, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set_option(made, IPPROTO_TCP, TCP_KEEPCNT, 6);
  return made;
}

const sockaddr* generic(const SocketAddress& address) {
  return reinterpret_cast<const sockaddr*>(&address.storage);
}

}  // namespace

std::vector<SocketAddress> resolve(const std::string& host, uint16_t port,
                                   Connection::Clock::time_point deadline,
                                   const std::stop_token& stop) {
  Lookup found = look_up(host, port, AI_NUMERICHOST);
  if (found.code != 0) found = look_up_name(host, port, deadline, stop);
  if (found.code != 0) throw ConnectionError(gai_strerror(found.code));
  return std::move(found.addresses);
}

Descriptor start_connecting(const SocketAddress& address) {
  Descriptor socket = new_socket(address, SOCK_NONBLOCK);
  if (connect(socket.get(), generic(address), address.size) != 0 && errno != EINPROGRESS)
    throw ConnectionError(std::generic_category().message(errno));
  return socket;
}

Descriptor listen_tcp(const std::string& address, uint16_t port) {
  const Lookup found = look_up(address, port, AI_NUMERICHOST);
  if (found.code != 0) throw Error(address + " is not an address to listen on");
  const SocketAddress& local = found.addresses.front();
  Descriptor socket = new_socket(local, 0);
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  if (bind(socket.get(), generic(local), local.size) != 0 || listen(socket.get(), SOMAXCONN) != 0) {
    throw Error(fmt::format(
        "cannot listen on port {} of {}: {}; set listen to a free port on an address of this host",
        port, address, std::generic_category().message(errno)));
  }
  return socket;
}

uint16_t port_of(const Descriptor& socket) {
  sockaddr_in6 local{};  // IPv4 has its port in the same place
  socklen_t size = sizeof local;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&local), &size);
  return ntohs(local.sin6_port);
}

}  // namespace leasehold::api
