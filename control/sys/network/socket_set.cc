#include "control/sys/network/socket_set.h"

#include <sys/epoll.h>

#include <array>

#include "dataplane/kernel/failure.h"

namespace leasehold::sys {

SocketSet::SocketSet() : epoll_(epoll_create1(EPOLL_CLOEXEC)) {
  if (!epoll_) fail("cannot wait for sockets", errno);
}

// Closing alone would leave a socket in the set while a child that we start still has a copy.
SocketSet::Member SocketSet::add(Descriptor socket) {
  epoll_event interest = {.events = EPOLLIN, .data = {.fd = socket.get()}};
  if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, socket.get(), &interest) != 0)
    fail("cannot wait for a socket", errno);
  return {new Descriptor(std::move(socket)), [this](const Descriptor* member) {
            epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, member->get(), nullptr);
            delete member;
          }};
}

std::vector<int> SocketSet::ready() const {
  std::array<epoll_event, 16> events{};
  const int count = epoll_wait(epoll_.get(), events.data(), events.size(), 0);
  std::vector<int> sockets;
  for (const epoll_event& event : std::span(events).first(std::max(count, 0)))
    sockets.push_back(event.data.fd);
  return sockets;
}

}  // namespace leasehold::sys
