#include "control/api/client.h"

#include <fmt/core.h>

#include "control/api/tcp_socket.h"
#include "control/api/unix_socket.h"

namespace leasehold::api {
namespace {

using Clock = Connection::Clock;

constexpr uint64_t max_response_bytes = uint64_t{1} << 30;

auto hang_up_on(const std::stop_token& stop, const Connection& connection) {
  return std::stop_callback(stop, [&connection] { connection.shut_down(); });
}

// Each address gets its share of the time, so that a dead one does not hide the next.
Connection connect_tcp(const Endpoint& endpoint, Clock::time_point deadline,
                       const std::stop_token& stop) {
  const std::vector<SocketAddress> addresses =
      resolve(endpoint.host, endpoint.port, deadline, stop);
  for (auto left = std::ssize(addresses);; --left) {
    try {
      Connection connection(start_connecting(addresses.end()[-left]));
      {
        const auto interruptible = hang_up_on(stop, connection);
        connection.establish(Clock::now() + (deadline - Clock::now()) / left);
      }
      return connection;
    } catch (const ConnectionError&) {
      if (left == 1 || stop.stop_requested()) throw;
    }
  }
}

void write_request(Connection& connection, const Request& request, std::string_view host,
                   Duration patience) {
  try {
    connection.write(request_head(request, host), patience);
    connection.write(request.body, patience);
  } catch (const ConnectionError&) {
    // A server that hangs up on a request has usually said why first.
    if (connection.is_open()) throw;
  }
}

}  // namespace

Client::Client(Endpoint endpoint, Duration patience)
    : place_(endpoint.origin()), patience_(patience), endpoint_(std::move(endpoint)) {
  if (!endpoint_->tls) return;
  tls_ =
      TlsContext::for_client(endpoint_->ca_file, endpoint_->certificate_file, endpoint_->key_file);
}

Connection Client::connect(Duration patience, const std::stop_token& stop) const {
  if (!endpoint_) return Connection(connect_unix(place_));
  const auto deadline = Clock::now() + patience;
  try {
    Connection connection = connect_tcp(*endpoint_, deadline, stop);
    if (tls_) {
      const auto interruptible = hang_up_on(stop, connection);
      connection.secure(tls_->connect(endpoint_->host), deadline);
    }
    return connection;
  } catch (const ConnectionError& error) {
    throw Error(fmt::format("{}: cannot connect ({}); check the URL{} and the server", place_,
                            error.what(), tls_ ? ", the CA file" : ""));
  }
}

Response Client::send(const Request& request, const BodyReceiver& receive,
                      const std::stop_token& stop) const {
  Connection connection = connect(patience_, stop);
  const auto interruptible = hang_up_on(stop, connection);
  return exchange(connection, request, patience_, receive);
}

Response Client::send_on(std::optional<Connection>& kept, const Request& request,
                         Duration patience) const {
  if (!kept) kept.emplace(connect(patience, {}));
  return exchange(*kept, request, patience, {});
}

Response Client::exchange(Connection& connection, const Request& request, Duration patience,
                          const BodyReceiver& receive) const {
  try {
    write_request(connection, request, endpoint_ ? endpoint_->authority() : "localhost", patience);
    return MessageReader(connection, max_response_bytes).read_response(patience, receive);
  } catch (const ConnectionError& error) {
    throw Error(
        fmt::format("{}: no whole answer from the server ({}); see its log", place_, error.what()));
  } catch (const HttpError& error) {
    throw Error(fmt::format("{}: {}; check that this is the right {}", place_, error.what(),
                            endpoint_ ? "URL" : "socket"));
  }
}

}  // namespace leasehold::api
