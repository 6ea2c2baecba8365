#include "control/daemon/signals.h"

#include <csignal>
#include <utility>

#include "control/sys/log.h"

namespace leasehold::daemon {
namespace {

constexpr std::chrono::seconds time_to_stop{10};

sigset_t heard_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, signal);
  return signals;
}

}  // namespace

Signals::Signals() {
  const sigset_t signals = heard_signals();
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

Signals::~Signals() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_over_ = true;
    changed_.notify_all();
    pthread_kill(thread_.native_handle(), SIGHUP);
  }
  thread_.join();
}

Signals::Listening::Listening(Signals& signals, std::function<void()> interrupt)
    : signals_(signals) {
  signals.interrupt_ = std::move(interrupt);
  signals.thread_ = std::thread(&Signals::listen, &signals);
}

Signals::Listening::~Listening() {
  const std::scoped_lock lock(signals_.mutex_);
  signals_.interrupt_ = {};
}

bool Signals::await_reload() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return wants_reload_ || wants_stop_; });
  wants_reload_ = false;
  return !wants_stop_;
}

void Signals::listen() {
  pthread_setname_np(pthread_self(), "signals");
  const sigset_t signals = heard_signals();
  for (int signal = 0; sigwait(&signals, &signal) == 0 && signal == SIGHUP;) {
    const std::scoped_lock lock(mutex_);
    if (is_over_) return;
    wants_reload_ = true;
    changed_.notify_all();
  }
  log::info("stopping");
  std::unique_lock lock(mutex_);
  wants_stop_ = true;
  if (interrupt_) interrupt_();
  changed_.notify_all();
  if (changed_.wait_for(lock, time_to_stop, [&] { return is_over_; })) return;
  log::warning(
      "the server has not stopped after {} s, perhaps because the disk is stalled; it exits now, "
      "which loses "
      "nothing that was acknowledged",
      time_to_stop.count());
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace leasehold::daemon
