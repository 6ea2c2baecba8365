#include "dataplane/runtime/rx_interrupt_thread.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "dataplane/kernel/failure.h"

namespace leasehold {

RxInterruptThread::RxInterruptThread()
    : events_(epoll_create1(EPOLL_CLOEXEC)), stop_(eventfd(0, EFD_CLOEXEC)) {
  add(stop_.get(), EPOLLIN, nullptr);
  thread_ = std::jthread([this] { run(); });
}

RxInterruptThread::~RxInterruptThread() { eventfd_write(stop_.get(), 1); }

// Each interrupt is an edge of its own, so its eventfd need never be read.
void RxInterruptThread::watch(int interrupt, Wakeup& wakeup, Counter& count) {
  add(interrupt, EPOLLIN | EPOLLET, &sleepers_.emplace_back(Sleeper{wakeup, &count}));
}

// The worker asks for EPOLLIN each time that the input falls idle.
void RxInterruptThread::watch(IdleWatch& input, Wakeup& wakeup) {
  Sleeper* sleeper = &sleepers_.emplace_back(Sleeper{wakeup, nullptr, &input});
  input.epoll_ = events_.get();
  input.cookie_ = sleeper;
  input.is_idle_ = false;
  add(input.descriptor_, EPOLLONESHOT, sleeper);
}

void RxInterruptThread::add(int descriptor, uint32_t events, Sleeper* sleeper) {
  epoll_event event = {.events = events, .data = {.ptr = sleeper}};
  if (epoll_ctl(events_.get(), EPOLL_CTL_ADD, descriptor, &event) != 0) {
    fail("cannot wait for frames", errno);
  }
}

void RxInterruptThread::run() const {
  pthread_setname_np(pthread_self(), "rx-interrupts");
  while (true) {
    epoll_event event{};
    if (epoll_wait(events_.get(), &event, 1, -1) != 1) continue;
    const auto* sleeper = static_cast<const Sleeper*>(event.data.ptr);
    if (sleeper == nullptr) return;
    // A deleted TAP interface reports an error without end, and stays idle.
    if ((event.events & EPOLLIN) == 0) continue;
    if (sleeper->interrupts != nullptr) ++*sleeper->interrupts;
    if (sleeper->input != nullptr) sleeper->input->is_idle_ = false;
    sleeper->wakeup.signal();
  }
}

}  // namespace leasehold
