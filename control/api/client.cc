#include "control/api/client.h"

#include <fmt/core.h>

#include "control/api/unix_socket.h"

namespace leasehold::api {
namespace {

constexpr uint64_t max_response_bytes = uint64_t{1} << 30;

void write_request(Connection& connection, const Request& request, Duration patience) {
  try {
    connection.write(request_head(request, "localhost"), patience);
    connection.write(request.body, patience);
  } catch (const ConnectionError&) {
    // A server that hangs up on a request has usually said why first.
    if (connection.is_open()) throw;
  }
}

}  // namespace

Response Client::send(const Request& request, const BodyReceiver& receive) const {
  Connection connection(connect_unix(socket_path_));
  try {
    write_request(connection, request, patience_);
    return MessageReader(connection, max_response_bytes).read_response(patience_, receive);
  } catch (const ConnectionError& error) {
    throw Error(fmt::format("{}: no whole answer from the server ({}); see its log", socket_path_,
                            error.what()));
  } catch (const HttpError& error) {
    throw Error(
        fmt::format("{}: {}; check that this is the right socket", socket_path_, error.what()));
  }
}

}  // namespace leasehold::api
