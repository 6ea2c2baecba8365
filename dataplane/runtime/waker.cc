#include "dataplane/runtime/waker.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "dataplane/runtime/kernel/failure.h"

namespace leasehold {

Waker::Waker() : events_(epoll_create1(EPOLL_CLOEXEC)), stop_(eventfd(0, EFD_CLOEXEC)) {
  add(stop_.get(), nullptr);
  thread_ = std::jthread([this] { run(); });
}

Waker::~Waker() { eventfd_write(stop_.get(), 1); }

void Waker::watch(int interrupt, Doorbell& doorbell, Counter& count) {
  add(interrupt, &sleepers_.emplace_back(Sleeper{doorbell, count}));
}

// Each interrupt is an edge of its own, so its eventfd need never be read.
void Waker::add(int descriptor, Sleeper* sleeper) {
  epoll_event event = {.events = EPOLLIN | EPOLLET, .data = {.ptr = sleeper}};
  if (epoll_ctl(events_.get(), EPOLL_CTL_ADD, descriptor, &event) != 0) {
    fail("cannot wait for receive interrupts", errno);
  }
}

void Waker::run() const {
  pthread_setname_np(pthread_self(), "waker");
  while (true) {
    epoll_event event{};
    if (epoll_wait(events_.get(), &event, 1, -1) != 1) continue;
    const auto* sleeper = static_cast<const Sleeper*>(event.data.ptr);
    if (sleeper == nullptr) return;
    ++sleeper->count;
    sleeper->doorbell.ring();
  }
}

}  // namespace leasehold
