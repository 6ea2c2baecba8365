#include "control/http/server.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "control/http/framing.h"
#include "control/http/json.h"
#include "control/http/tcp_socket.h"

namespace leasehold::http {
namespace {

constexpr Duration accept_retry_time{20};
constexpr size_t max_refused_kept = 16;

class BodyStream final : public Stream {
 public:
  BodyStream(HttpConnection& connection, bool chunked, Duration timeout,
             std::function<bool()> is_allowed)
      : connection_(connection),
        chunked_(chunked),
        timeout_(timeout),
        is_allowed_(std::move(is_allowed)) {}

  bool write(std::string_view bytes) override {
    if (bytes.empty()) return is_open();
    if (!may_go_on()) return false;
    try {
      connection_.write(chunked_ ? chunk(bytes) : bytes, timeout_);
      return true;
    } catch (const ConnectionError&) {
      connection_.shut_down();
      return false;
    }
  }

  bool is_open() const override { return may_go_on() && connection_.is_open(); }

 private:
  // It hangs up, so that the client cannot take what it has for the whole.
  bool may_go_on() const {
    if (!is_allowed_ || is_allowed_()) return true;
    connection_.shut_down();
    return false;
  }

  HttpConnection& connection_;
  bool chunked_;
  Duration timeout_;
  std::function<bool()> is_allowed_;
};

void respond(HttpConnection& connection, const RequestReader::Incoming& to,
             const HttpResponse& response, Duration timeout,
             std::function<bool()> is_allowed = {}) {
  const bool chunked = response.produce && to.takes_chunks;
  connection.write(response_head(response, chunked, to.keep_alive), timeout);
  if (to.request.method == "HEAD") return;
  if (!response.produce) return connection.write(response.body, timeout);
  BodyStream stream(connection, chunked, timeout, std::move(is_allowed));
  response.produce(stream);
  if (chunked) connection.write(chunk({}), timeout);
}

// Never waits: the connection is closed next, whether or not its client hears why.
void refuse_request(HttpConnection& connection, unsigned status, std::string_view cause) {
  HttpResponse refusal = error_response(status, cause);
  if (status == 401) refusal.headers["www-authenticate"] = "Bearer";
  try {
    respond(connection, {}, refusal, Duration::zero());
  } catch (const ConnectionError&) {
    connection.shut_down();
  }
}

}  // namespace

// One listening socket and its clients. Each counts its own, so that none can starve another.
class HttpServer::HttpListener {
 public:
  HttpListener(HttpServer& server, const Descriptor& listener,
               std::vector<std::string> open_paths = {})
      : server_(server),
        router_(server.router_),
        limits_(server.limits_),
        bodies_(server.bodies_),
        listener_(listener),
        open_paths_(std::move(open_paths)),
        acceptor_([this](const std::stop_token& stop) { accept_until(stop); }) {}

  ~HttpListener() {
    acceptor_.request_stop();
    shutdown(listener_.get(), SHUT_RDWR);
    acceptor_.join();
    for (const Session& session : sessions_) session.connection.shut_down();
  }

 private:
  struct Session {
    explicit Session(Descriptor socket) : connection(std::move(socket)) {}

    HttpConnection connection;
    std::atomic<bool> ended = false;
    std::jthread thread;
  };

  // Null for the Unix socket, whose mode decides who may connect.
  std::shared_ptr<const TcpCredentials> credentials() const {
    return &listener_ == &server_.tcp_socket_ ? server_.credentials() : nullptr;
  }

  void accept_until(const std::stop_token& stop);
  void admit(Descriptor socket);
  void serve(HttpConnection& connection) const;
  bool is_open_to_all(const HttpRequest& head) const;
  void authorize(const HttpRequest& head) const;
  ApiToken token_for(const HttpRequest& head) const;
  bool is_allowed(const HttpRequest& head) const;
  void answer_without_token(HttpConnection& connection, HttpRequest request) const;
  HttpResponse handle(HttpRequest& request, BodyBudget::Claim& claim) const;

  const HttpServer& server_;
  const Router& router_;
  const ServerLimits& limits_;
  BodyBudget& bodies_;
  const Descriptor& listener_;
  const std::vector<std::string> open_paths_;
  std::list<Session> sessions_;  // belongs to the acceptor while that runs
  std::list<Session> refused_;   // the same
  std::jthread acceptor_;
};

void HttpServer::HttpListener::accept_until(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "api");
  while (!stop.stop_requested()) {
    Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    sessions_.remove_if([](const Session& session) { return session.ended.load(); });
    if (socket) {
      admit(std::move(socket));
    } else if (!stop.stop_requested()) {
      std::this_thread::sleep_for(accept_retry_time);
    }
  }
}

void HttpServer::HttpListener::admit(Descriptor socket) {
  Session& session = sessions_.emplace_back(std::move(socket));
  try {
    if (sessions_.size() > limits_.connections) {
      throw Error(fmt::format("all {} connections are in use", limits_.connections));
    }
    session.thread = std::jthread([this, &session] {
      serve(session.connection);
      session.connection.finish();
      session.ended = true;
    });
  } catch (const std::exception& error) {
    // A client that expects TLS could not read why.
    if (const auto tcp = credentials(); !tcp || !tcp->tls)
      refuse_request(session.connection, 503,
                     fmt::format("the API is busy: {}; try again", error.what()));
    // It stays open for a while, or its client would fail to send and never read the refusal.
    session.connection.end_writing();
    refused_.splice(refused_.end(), sessions_, std::prev(sessions_.end()));
    if (refused_.size() > max_refused_kept) refused_.pop_front();
  }
}

void HttpServer::HttpListener::serve(HttpConnection& connection) const {
  RequestReader reader(connection, limits_.body_bytes);
  bool responding = false;
  try {
    const std::shared_ptr<const TcpCredentials> tcp = credentials();
    if (tcp && tcp->tls)
      connection.secure(tcp->tls->accept(), HttpConnection::Clock::now() + limits_.request_time);
    const ApiToken local{.name = tcp ? "" : peer_name(connection.socket()),
                         .role = AccessRole::admin};
    for (bool more = true; more; responding = false) {
      std::optional<BodyBudget::Claim> claim(bodies_);
      RequestReader::Incoming incoming = reader.read_request(
          limits_.request_time, std::bind_front(&HttpListener::authorize, this), *claim);
      HttpRequest& request = incoming.request;
      if (is_open_to_all(request)) {
        responding = true;
        return answer_without_token(connection, request);
      }
      // Once more, since the token may have been revoked while the body came.
      const ApiToken sender = tcp ? token_for(request) : local;
      request.author = sender.name;
      request.role = sender.role;
      responding = true;
      const HttpResponse response = handle(request, *claim);
      claim.reset();
      respond(connection, incoming, response, limits_.stall_time,
              [&] { return !tcp || is_allowed(request); });
      more = incoming.keep_alive;
    }
  } catch (const HttpError& error) {
    if (!responding) refuse_request(connection, error.status(), error.what());
  } catch (const std::exception&) {
    // The client has gone or a producer has failed. Hanging up is all that can still be said.
    connection.shut_down();
  }
}

// Without a body, which would take memory that requests with the token need.
bool HttpServer::HttpListener::is_open_to_all(const HttpRequest& head) const {
  return head.method == "GET" && !announces_body(head) &&
         std::ranges::count(open_paths_, head.path) != 0;
}

void HttpServer::HttpListener::authorize(const HttpRequest& head) const {
  if (!credentials()) return refuse_foreign_sites(head);
  if (!is_open_to_all(head)) token_for(head);
}

// Throws an HttpError unless the request has a token that allows it.
ApiToken HttpServer::HttpListener::token_for(const HttpRequest& head) const {
  const std::shared_ptr<const TcpCredentials> now = credentials();
  const ApiToken& token = require_token(head.headers, now->tokens);
  require_role(head, token, router_.role_for(head));
  return token;
}

bool HttpServer::HttpListener::is_allowed(const HttpRequest& head) const {
  try {
    token_for(head);
    return true;
  } catch (const HttpError&) {
    return false;
  }
}

// Once and briefly, so that a stranger cannot keep the connection. RFC 9110 §11.6.1: the header
// tells the status page that the rest needs a token.
void HttpServer::HttpListener::answer_without_token(HttpConnection& connection,
                                                    HttpRequest request) const {
  request.role = AccessRole::read;
  HttpResponse response = router_.handle(std::move(request));
  response.headers["www-authenticate"] = "Bearer";
  respond(connection, {}, response, limits_.request_time);
}

// Takes the body out of the request, so that it is gone before a slow client has its response.
HttpResponse HttpServer::HttpListener::handle(HttpRequest& request,
                                              BodyBudget::Claim& claim) const {
  const auto turn = claim.take_turn();
  return router_.handle({request.method, request.path, request.query, request.headers,
                         std::move(request.body), request.author, request.role});
}

HttpServer::HttpServer(const std::string& socket_path, Router router, ServerLimits limits)
    : router_(std::move(router)),
      limits_(limits),
      bodies_(limits.all_bodies_bytes),
      socket_(socket_path) {
  listeners_.emplace_back(*this, socket_.descriptor());
}

HttpServer::~HttpServer() = default;

uint16_t HttpServer::listen(TcpAccess access) {
  tcp_socket_ = listen_tcp(access.address, access.port);
  renew(std::move(access.credentials));
  listeners_.emplace_back(*this, tcp_socket_, std::move(access.open_paths));
  return port_of(tcp_socket_);
}

void HttpServer::renew(TcpCredentials credentials) {
  const std::scoped_lock lock(mutex_);
  credentials_ = std::make_shared<const TcpCredentials>(std::move(credentials));
}

std::shared_ptr<const TcpCredentials> HttpServer::credentials() const {
  const std::scoped_lock lock(mutex_);
  return credentials_;
}

}  // namespace leasehold::http
