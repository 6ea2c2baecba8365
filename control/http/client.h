#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "control/http/endpoint.h"
#include "control/http/message.h"
#include "control/http/tls.h"

namespace leasehold::http {

// Takes a successful response's body piece by piece. Returns false to hang up.
using BodyReceiver = std::function<bool(std::string_view)>;

// A connection that is kept from one request to the next, for one thread. It opens when needed.
class KeptConnection {
 public:
  KeptConnection();

 private:
  friend class HttpClient;

  std::unique_ptr<void, void (*)(void*)> multi_;  // libcurl's multi handle, which pools connections
};

// An HTTP/1.1 client on libcurl. It uses no proxy and follows no redirect. Threads may share it.
//
// `timeout` bounds each step: connecting, a pause in sending, and the response. Where a receiver
// takes the response, it bounds each pause in that instead.
class HttpClient {
 public:
  explicit HttpClient(std::string socket_path, Duration timeout = std::chrono::seconds(60))
      : place_(std::move(socket_path)), timeout_(timeout) {}
  // Reads the endpoint's files now, while the process may, and throws Error if it cannot.
  explicit HttpClient(HttpEndpoint endpoint, Duration timeout = std::chrono::seconds(60));

  // Returns the response whatever its status, and throws Error if there is no whole one. With a
  // receiver, a successful response's body goes there as it arrives. `stop` makes it throw at once.
  HttpResponse send(const HttpRequest& request, const BodyReceiver& receive = {},
                    const std::stop_token& stop = {}) const;
  HttpResponse send_on(KeptConnection& connection, const HttpRequest& request,
                       Duration timeout) const;

 private:
  class Transfer;

  std::string place_;  // the socket's path, or the endpoint's origin
  Duration timeout_;
  std::optional<HttpEndpoint> endpoint_;
  std::optional<TlsContext> tls_;
};

}  // namespace leasehold::http
