#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "control/api/connection.h"
#include "control/api/router.h"
#include "control/api/unix_socket.h"

namespace leasehold::api {

struct ServerLimits {
  uint64_t body_bytes = 256 << 20;
  size_t connections = 128;
  Duration request_time = std::chrono::seconds(30);  // to send one, idling before it included
  Duration stall_time = std::chrono::minutes(5);     // to take no byte of a response
};

// Serves HTTP/1.1 for as long as it lives. Each connection has a thread, so a handler that blocks
// holds up only its own client.
class Server {
 public:
  Server(const std::string& socket_path, Router router, ServerLimits limits = {});
  // Hangs up on every client, and waits for the handlers that are running.
  ~Server();

 private:
  struct Session {
    explicit Session(Descriptor socket) : connection(std::move(socket)) {}

    Connection connection;
    std::atomic<bool> ended = false;
    std::jthread thread;
  };

  void accept_until(const std::stop_token& stop);
  void admit(Descriptor socket);
  void serve(Connection& connection) const;

  const Router router_;
  const ServerLimits limits_;
  UnixListener listener_;
  std::list<Session> sessions_;  // belongs to the acceptor while that runs
  std::jthread acceptor_;
};

}  // namespace leasehold::api
