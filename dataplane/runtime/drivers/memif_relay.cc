#include "dataplane/runtime/drivers/memif_relay.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <optional>

#include "base/bytes.h"
#include "dataplane/kernel/failure.h"

namespace leasehold {
namespace {

// Of memif 2.0. A message begins with its type, and brings at most one descriptor.
constexpr size_t message_size = 128;
constexpr uint16_t type_connected = 7;

Descriptor control_socket() {
  return Descriptor(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

// Returns the message's type, or nothing if either side has gone.
std::optional<uint16_t> forward(const Descriptor& from, const Descriptor& to) {
  std::array<uint8_t, message_size> message{};
  iovec body = {message.data(), message.size()};
  alignas(cmsghdr) std::array<char, CMSG_LEN(sizeof(int))> control{};
  msghdr header = {.msg_iov = &body,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
  const ssize_t size = recvmsg(from.get(), &header, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
  if (size < 0) return std::nullopt;
  const cmsghdr* rights = CMSG_FIRSTHDR(&header);
  const Descriptor attached(rights != nullptr ? load<int>(CMSG_DATA(rights)) : -1);
  if (size != message_size || sendmsg(to.get(), &header, MSG_NOSIGNAL | MSG_DONTWAIT) != size) {
    return std::nullopt;
  }
  return load<uint16_t>(message.data());
}

}  // namespace

MemifRelay::MemifRelay(const sockaddr_un& own, const sockaddr_un& driver,
                       QuiesceGuard& quiesce_guard)
    : own_(own),
      driver_(driver),
      quiesce_guard_(quiesce_guard),
      listener_(control_socket()),
      stop_(eventfd(0, EFD_CLOEXEC)) {
  if (!stop_ || bind(listener_.get(), reinterpret_cast<const sockaddr*>(&own), sizeof own) != 0 ||
      listen(listener_.get(), 1) != 0) {
    fail("cannot listen on the socket", errno);
  }
  thread_ = std::jthread([this] { run(); });
}

MemifRelay::~MemifRelay() {
  eventfd_write(stop_.get(), 1);
  unlink(own_.sun_path);
}

Descriptor MemifRelay::accept_peer() const {
  return Descriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
}

void MemifRelay::run() {
  pthread_setname_np(pthread_self(), "memif");
  std::array<pollfd, 2> watched = {{{stop_.get(), POLLIN}, {listener_.get(), POLLIN}}};
  while (watched[0].revents == 0) {
    poll(watched.data(), watched.size(), -1);
    const Descriptor peer = accept_peer();
    if (!peer) continue;
    const Descriptor driver = control_socket();
    if (connect(driver.get(), reinterpret_cast<const sockaddr*>(&driver_), sizeof driver_) == 0) {
      relay(peer, driver);
    }
    quiesce_guard_.close();
  }
}

// Returns when the peer, the driver or the server goes.
void MemifRelay::relay(const Descriptor& peer, const Descriptor& driver) {
  std::array<pollfd, 4> watched = {{{stop_.get(), POLLIN},
                                    {peer.get(), POLLIN},
                                    {driver.get(), POLLIN},
                                    {listener_.get(), POLLIN}}};
  const auto& [stop, from_peer, from_driver, newcomer] = watched;
  bool peer_must_be_silent = false;
  while (stop.revents == 0) {
    if (poll(watched.data(), watched.size(), -1) <= 0) continue;
    if (from_peer.revents != 0) {
      // Whatever a peer says once connected, or out of turn, may make the driver disconnect.
      if (std::exchange(peer_must_be_silent, true) || !forward(peer, driver)) return;
    } else if (from_driver.revents != 0) {
      const std::optional<uint16_t> type = forward(driver, peer);
      if (!type) return;
      peer_must_be_silent = type == type_connected;
      if (type == type_connected) quiesce_guard_.open();
    } else if (newcomer.revents != 0) {
      accept_peer();  // and hang up: a port has one peer
    }
  }
}

}  // namespace leasehold
