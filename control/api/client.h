#pragma once

#include <stop_token>

#include "control/api/endpoint.h"
#include "control/api/framing.h"

namespace leasehold::api {

// An HTTP/1.1 client that keeps no connection of its own, so threads may share it.
//
// `patience` bounds each step: connecting, a pause in sending, and the response. Where a receiver
// takes the response, it bounds each pause in that instead.
class Client {
 public:
  explicit Client(std::string socket_path, Duration patience = std::chrono::seconds(60))
      : place_(std::move(socket_path)), patience_(patience) {}
  // Reads the endpoint's files, and throws Error if it cannot.
  explicit Client(Endpoint endpoint, Duration patience = std::chrono::seconds(60));

  // Returns the response whatever its status, and throws Error if there is no whole one. With a
  // receiver, a successful response's body goes there as it arrives. `stop` makes it throw at once.
  Response send(const Request& request, const BodyReceiver& receive = {},
                const std::stop_token& stop = {}) const;
  // The same on a connection that the caller keeps. It is opened if there is none, and must be
  // dropped after a failure.
  Response send_on(std::optional<Connection>& kept, const Request& request,
                   Duration patience) const;

 private:
  Connection connect(Duration patience, const std::stop_token& stop) const;
  Response exchange(Connection& connection, const Request& request, Duration patience,
                    const BodyReceiver& receive) const;

  std::string place_;  // the socket's path, or the endpoint's origin
  Duration patience_;
  std::optional<Endpoint> endpoint_;
  std::optional<TlsContext> tls_;
};

}  // namespace leasehold::api
