#pragma once

#include <sys/socket.h>

#include <stop_token>
#include <vector>

#include "control/api/connection.h"

namespace leasehold::api {

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = 0;
};

// At least one address, or a ConnectionError.
std::vector<SocketAddress> resolve(const std::string& host, uint16_t port,
                                   Connection::Clock::time_point deadline,
                                   const std::stop_token& stop);

// Does not wait: see Connection::establish().
Descriptor start_connecting(const SocketAddress& address);

// `address` is numeric. Throws an Error that says what to do.
Descriptor listen_tcp(const std::string& address, uint16_t port);
uint16_t port_of(const Descriptor& socket);

}  // namespace leasehold::api
