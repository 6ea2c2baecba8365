#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "control/http/access.h"
#include "control/http/body_budget.h"
#include "control/http/connection.h"
#include "control/http/router.h"
#include "control/http/unix_socket.h"

namespace leasehold::http {

struct ServerLimits {
  uint64_t body_bytes = 256 << 20;
  uint64_t all_bodies_bytes = 512 << 20;
  size_t connections = 128;                          // of each listening socket
  Duration request_time = std::chrono::seconds(30);  // to send one, idling before it included
  Duration stall_time = std::chrono::minutes(5);     // to take no byte of a response
};

struct TcpCredentials {
  std::vector<ApiToken> tokens;
  std::optional<TlsContext> tls;
};

struct TcpAccess {
  std::string address;
  uint16_t port = 0;
  TcpCredentials credentials;
  std::vector<std::string> open_paths;  // which anybody may GET
};

// Serves HTTP/1.1 for as long as it lives. Each connection has a thread, so a handler that blocks
// holds up only its own client.
class HttpServer {
 public:
  HttpServer(const std::string& socket_path, Router router, ServerLimits limits = {});
  // Hangs up on every client, and waits for the handlers that are running.
  ~HttpServer();

  // Serves those who have a token over TCP too. Returns the port, which the kernel picks for 0.
  uint16_t listen(TcpAccess access);
  // From any thread. It holds for each request from now on, and ends the streams
  // that it would not allow.
  void renew(TcpCredentials credentials);

 private:
  class HttpListener;

  std::shared_ptr<const TcpCredentials> credentials() const;

  const Router router_;
  const ServerLimits limits_;
  BodyBudget bodies_;
  mutable std::mutex mutex_;
  std::shared_ptr<const TcpCredentials> credentials_;
  UnixListener socket_;
  Descriptor tcp_socket_;
  std::list<HttpListener> listeners_;
};

}  // namespace leasehold::http
