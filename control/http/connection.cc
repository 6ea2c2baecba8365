#include "control/http/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "base/descriptor.h"

namespace leasehold::http {
namespace {

constexpr size_t piece_bytes = 64 << 10;
constexpr std::chrono::seconds linger_time{1};

Duration time_until(HttpConnection::Clock::time_point deadline) {
  return std::chrono::ceil<Duration>(deadline - HttpConnection::Clock::now());
}

void throw_unless_transient() {
  if (errno == EAGAIN || errno == EINTR) return;
  throw ConnectionError(std::generic_category().message(errno));
}

}  // namespace

HttpConnection::HttpConnection(Descriptor socket)
    : socket_(std::move(socket)),
      is_tcp_(socket_option<int>(socket_.get(), SOL_SOCKET, SO_DOMAIN) != AF_UNIX) {}

void HttpConnection::secure(TlsSession session, Clock::time_point deadline) {
  while (!session.shake_hands()) {
    if (!exchange_records(session, deadline)) throw ConnectionError("closed in the TLS handshake");
  }
  transmit(session.take_for_peer(), time_until(deadline));
  tls_ = std::move(session);
}

size_t HttpConnection::read_some(std::span<char> into, Clock::time_point deadline) {
  if (!tls_) return receive(into, deadline);
  do {
    if (const auto size = tls_->decrypt(into)) return *size;
  } while (exchange_records(*tls_, deadline));
  return 0;
}

void HttpConnection::write(std::string_view bytes, Duration timeout) {
  if (!tls_) return transmit(bytes, timeout);
  for (size_t at = 0; at < bytes.size(); at += piece_bytes) {
    tls_->encrypt(bytes.substr(at, piece_bytes));
    transmit(tls_->take_for_peer(), timeout);
  }
}

// False at the end of the stream.
bool HttpConnection::exchange_records(TlsSession& session, Clock::time_point deadline) const {
  transmit(session.take_for_peer(), time_until(deadline));
  std::array<char, piece_bytes> piece;
  const size_t size = receive(piece, deadline);
  if (size > 0) session.feed({piece.data(), size});
  return size > 0;
}

size_t HttpConnection::receive(std::span<char> into, Clock::time_point deadline) const {
  while (true) {
    await(POLLIN, deadline);
    const ssize_t size = recv(socket_.get(), into.data(), into.size(), MSG_DONTWAIT);
    if (size >= 0) return size;
    throw_unless_transient();
  }
}

void HttpConnection::transmit(std::string_view bytes, Duration timeout) const {
  while (!bytes.empty()) {
    const ssize_t size =
        send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size >= 0) {
      bytes.remove_prefix(size);
    } else {
      throw_unless_transient();
      await(POLLOUT, Clock::now() + timeout);
    }
  }
}

// TCP does not tell a peer that has gone from one that has only stopped sending.
bool HttpConnection::is_open() const {
  pollfd hang_up{.fd = socket_.get(), .events = is_tcp_ ? short{POLLRDHUP} : short{0}};
  return poll(&hang_up, 1, 0) <= 0;
}

void HttpConnection::end_writing() const { shutdown(socket_.get(), SHUT_WR); }

void HttpConnection::finish() {
  const auto deadline = Clock::now() + linger_time;
  try {
    if (tls_) {
      tls_->close();
      transmit(tls_->take_for_peer(), linger_time);
    }
    end_writing();
    for (std::array<char, piece_bytes> unread; receive(unread, deadline) > 0;) {
    }
  } catch (const ConnectionError&) {
    shut_down();
  }
}

void HttpConnection::shut_down() const { shutdown(socket_.get(), SHUT_RDWR); }

void HttpConnection::await(short event, Clock::time_point deadline) const {
  pollfd wanted{.fd = socket_.get(), .events = event};
  while (true) {
    const Duration left = time_until(deadline);
    if (left <= Duration::zero()) throw ConnectionError("timed out");
    const Duration wait = std::min<Duration>(left, std::chrono::hours(1));
    if (poll(&wanted, 1, static_cast<int>(wait.count())) > 0) return;
  }
}

}  // namespace leasehold::http
