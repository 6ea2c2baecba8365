#include "control/api/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "lease-db/socket_option.h"

namespace leasehold::api {
namespace {

constexpr size_t piece_bytes = 64 << 10;
constexpr std::chrono::seconds linger_time{1};

Duration time_until(Connection::Clock::time_point deadline) {
  return std::chrono::ceil<Duration>(deadline - Connection::Clock::now());
}

void throw_unless_transient() {
  if (errno == EAGAIN || errno == EINTR) return;
  throw ConnectionError(std::generic_category().message(errno));
}

}  // namespace

Connection::Connection(Descriptor socket)
    : socket_(std::move(socket)),
      is_tcp_(socket_option<int>(socket_.get(), SOL_SOCKET, SO_DOMAIN) != AF_UNIX) {}

void Connection::establish(Clock::time_point deadline) const {
  await(POLLOUT, deadline);
  const int code = socket_option<int>(socket_.get(), SOL_SOCKET, SO_ERROR);
  if (code != 0) throw ConnectionError(std::generic_category().message(code));
}

void Connection::secure(TlsSession session, Clock::time_point deadline) {
  while (!session.shake_hands()) {
    if (!exchange_records(session, deadline)) throw ConnectionError("closed in the TLS handshake");
  }
  transmit(session.take_for_peer(), time_until(deadline));
  tls_ = std::move(session);
}

size_t Connection::read_some(std::span<char> into, Clock::time_point deadline) {
  if (!tls_) return receive(into, deadline);
  do {
    if (const auto size = tls_->decrypt(into)) return *size;
  } while (exchange_records(*tls_, deadline));
  return 0;
}

void Connection::write(std::string_view bytes, Duration patience) {
  if (!tls_) return transmit(bytes, patience);
  for (size_t at = 0; at < bytes.size(); at += piece_bytes) {
    tls_->encrypt(bytes.substr(at, piece_bytes));
    transmit(tls_->take_for_peer(), patience);
  }
}

// False at the end of the stream.
bool Connection::exchange_records(TlsSession& session, Clock::time_point deadline) const {
  transmit(session.take_for_peer(), time_until(deadline));
  std::array<char, piece_bytes> piece;
  const size_t size = receive(piece, deadline);
  if (size > 0) session.feed({piece.data(), size});
  return size > 0;
}

size_t Connection::receive(std::span<char> into, Clock::time_point deadline) const {
  while (true) {
    await(POLLIN, deadline);
    const ssize_t size = recv(socket_.get(), into.data(), into.size(), MSG_DONTWAIT);
    if (size >= 0) return size;
    throw_unless_transient();
  }
}

void Connection::transmit(std::string_view bytes, Duration patience) const {
  while (!bytes.empty()) {
    const ssize_t size =
        send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size >= 0) {
      bytes.remove_prefix(size);
    } else {
      throw_unless_transient();
      await(POLLOUT, Clock::now() + patience);
    }
  }
}

// TCP does not tell a peer that has gone from one that has only stopped sending.
bool Connection::is_open() const {
  pollfd hang_up{.fd = socket_.get(), .events = is_tcp_ ? short{POLLRDHUP} : short{0}};
  return poll(&hang_up, 1, 0) <= 0;
}

void Connection::finish() {
  if (!is_tcp_) return shut_down();
  const auto deadline = Clock::now() + linger_time;
  try {
    if (tls_) {
      tls_->close();
      transmit(tls_->take_for_peer(), linger_time);
    }
    shutdown(socket_.get(), SHUT_WR);
    for (std::array<char, piece_bytes> unread; receive(unread, deadline) > 0;) {
    }
  } catch (const ConnectionError&) {
    shut_down();
  }
}

void Connection::shut_down() const { shutdown(socket_.get(), SHUT_RDWR); }

void Connection::await(short event, Clock::time_point deadline) const {
  pollfd wanted{.fd = socket_.get(), .events = event};
  while (true) {
    const Duration left = time_until(deadline);
    if (left <= Duration::zero()) throw ConnectionError("timed out");
    const Duration wait = std::min<Duration>(left, std::chrono::hours(1));
    if (poll(&wanted, 1, static_cast<int>(wait.count())) > 0) return;
  }
}

}  // namespace leasehold::api
