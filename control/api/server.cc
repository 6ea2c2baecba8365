#include "control/api/server.h"

#include <fmt/core.h>

#include "control/api/framing.h"
#include "control/api/json.h"

namespace leasehold::api {
namespace {

constexpr Duration accept_retry_time{20};

class BodyStream final : public Stream {
 public:
  BodyStream(Connection& connection, bool chunked, Duration patience)
      : connection_(connection), chunked_(chunked), patience_(patience) {}

  bool write(std::string_view bytes) override {
    if (bytes.empty()) return is_open();
    try {
      connection_.write(chunked_ ? chunk(bytes) : bytes, patience_);
      return true;
    } catch (const ConnectionError&) {
      connection_.shut_down();
      return false;
    }
  }

  bool is_open() const override { return connection_.is_open(); }

 private:
  Connection& connection_;
  bool chunked_;
  Duration patience_;
};

void respond(Connection& connection, const MessageReader::Incoming& to, const Response& response,
             Duration patience) {
  const bool chunked = response.produce && to.takes_chunks;
  connection.write(response_head(response, chunked, to.keep_alive), patience);
  if (to.request.method == "HEAD") return;
  if (!response.produce) return connection.write(response.body, patience);
  BodyStream stream(connection, chunked, patience);
  response.produce(stream);
  if (chunked) connection.write(chunk({}), patience);
}

// Never waits: the connection is closed next, whether or not its client hears why.
void turn_away(Connection& connection, unsigned status, std::string_view cause) {
  try {
    respond(connection, {}, error_response(status, cause), Duration::zero());
  } catch (const ConnectionError&) {
    connection.shut_down();
  }
}

}  // namespace

Server::Server(const std::string& socket_path, Router router, ServerLimits limits)
    : router_(std::move(router)),
      limits_(limits),
      listener_(socket_path),
      acceptor_([this](const std::stop_token& stop) { accept_until(stop); }) {}

Server::~Server() {
  acceptor_.request_stop();
  listener_.shut_down();
  acceptor_.join();
  for (const Session& session : sessions_) session.connection.shut_down();
}

void Server::accept_until(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "api");
  while (!stop.stop_requested()) {
    Descriptor socket = listener_.accept();
    sessions_.remove_if([](const Session& session) { return session.ended.load(); });
    if (socket) {
      admit(std::move(socket));
    } else if (!stop.stop_requested()) {
      std::this_thread::sleep_for(accept_retry_time);
    }
  }
}

void Server::admit(Descriptor socket) {
  Session& session = sessions_.emplace_back(std::move(socket));
  try {
    if (sessions_.size() > limits_.connections) {
      throw Error(fmt::format("all {} connections are in use", limits_.connections));
    }
    session.thread = std::jthread([this, &session] {
      serve(session.connection);
      session.connection.shut_down();
      session.ended = true;
    });
  } catch (const std::exception& error) {
    turn_away(session.connection, 503, fmt::format("the API is busy: {}; try again", error.what()));
    sessions_.pop_back();
  }
}

void Server::serve(Connection& connection) const {
  MessageReader reader(connection, limits_.body_bytes);
  bool responding = false;
  try {
    for (bool more = true; more; responding = false) {
      const MessageReader::Incoming incoming = reader.read_request(limits_.request_time);
      responding = true;
      respond(connection, incoming, router_.handle(incoming.request), limits_.stall_time);
      more = incoming.keep_alive;
    }
  } catch (const HttpError& error) {
    if (!responding) turn_away(connection, error.status(), error.what());
  } catch (const std::exception&) {
    // The client has gone or a producer has failed. Hanging up is all that can still be said.
    connection.shut_down();
  }
}

}  // namespace leasehold::api
