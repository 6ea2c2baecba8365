#include "control/api/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <system_error>

namespace leasehold::api {
namespace {

void throw_unless_transient() {
  if (errno == EAGAIN || errno == EINTR) return;
  throw ConnectionError(std::generic_category().message(errno));
}

}  // namespace

size_t Connection::read_some(std::span<char> into, Clock::time_point deadline) {
  while (true) {
    await(POLLIN, deadline);
    const ssize_t size = recv(socket_.get(), into.data(), into.size(), MSG_DONTWAIT);
    if (size >= 0) return size;
    throw_unless_transient();
  }
}

void Connection::write(std::string_view bytes, Duration patience) {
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

bool Connection::is_open() const {
  pollfd hang_up{.fd = socket_.get()};
  return poll(&hang_up, 1, 0) <= 0;
}

void Connection::shut_down() const { shutdown(socket_.get(), SHUT_RDWR); }

void Connection::await(short event, Clock::time_point deadline) const {
  pollfd wanted{.fd = socket_.get(), .events = event};
  while (true) {
    const auto left = std::chrono::ceil<Duration>(deadline - Clock::now());
    if (left <= Duration::zero()) throw ConnectionError("timed out");
    const Duration wait = std::min<Duration>(left, std::chrono::hours(1));
    if (poll(&wanted, 1, static_cast<int>(wait.count())) > 0) return;
  }
}

}  // namespace leasehold::api
