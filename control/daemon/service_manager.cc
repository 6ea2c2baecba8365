#include "control/daemon/service_manager.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstdlib>
#include <utility>

namespace leasehold::daemon {
namespace {

using namespace std::chrono_literals;

// A node whose etcd is down must not hold up the boot, which may be what starts that etcd.
constexpr auto longest_wait_for_cluster = 10s;

std::string take_variable(const char* name) {
  const char* found = std::getenv(name);
  std::string value = found != nullptr ? found : "";
  unsetenv(name);
  return value;
}

// Zero if there is no watchdog, or it is another process's.
std::chrono::microseconds take_watchdog_timeout() {
  const std::string timeout = take_variable("WATCHDOG_USEC");
  const std::string process = take_variable("WATCHDOG_PID");
  if (!process.empty() && process != std::to_string(getpid())) return {};
  return std::chrono::microseconds(std::strtoll(timeout.c_str(), nullptr, 10));
}

}  // namespace

ServiceManager::ServiceManager() : address_(take_variable("NOTIFY_SOCKET")) {
  if (const auto timeout = take_watchdog_timeout(); timeout > 0us) {
    watchdog_.emplace(timeout);
    interval_ = std::min(interval_, timeout / 4);
  }
  if (address_.starts_with('@')) address_.front() = '\0';  // an abstract name
  if (!address_.empty()) socket_ = Descriptor(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
}

std::unique_ptr<sys::PeriodicThread> ServiceManager::keep_informed(std::function<Health()> health) {
  if (!socket_) return nullptr;
  const auto deadline = std::chrono::steady_clock::now() + longest_wait_for_cluster;
  return std::make_unique<sys::PeriodicThread>(
      "systemd", [this, deadline, health = std::move(health)] {
        report(health(), std::chrono::steady_clock::now() >= deadline);
        return interval_;
      });
}

// A stalled disk excuses every thread: a new process would only wait for the same disk.
void ServiceManager::report(const Health& health, bool is_overdue) {
  announce(health.summary);
  if (health.is_ready || is_overdue) advance(Phase::starting, Phase::running, "READY=1");
  if (watchdog_ && (health.is_disk_stalled || watchdog_->are_all_alive())) send("WATCHDOG=1");
}

void ServiceManager::announce(const std::string& status) {
  const std::scoped_lock lock(mutex_);
  if (phase_ != Phase::stopping && std::exchange(status_, status) != status)
    send("STATUS=" + status);
}

void ServiceManager::reloading(const std::function<void()>& reload) {
  advance(Phase::running, Phase::reloading, "RELOADING=1");
  reload();
  advance(Phase::reloading, Phase::running, "READY=1");
}

void ServiceManager::stopping() {
  const std::scoped_lock lock(mutex_);
  phase_ = Phase::stopping;
  send("STOPPING=1\nSTATUS=");
}

void ServiceManager::advance(Phase from, Phase to, std::string_view message) {
  const std::scoped_lock lock(mutex_);
  if (phase_ != from) return;
  phase_ = to;
  send(message);
}

// A manager that has gone away is no reason to stop serving, so a failure is ignored.
void ServiceManager::send(std::string_view message) const {
  if (!socket_) return;
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t length = address_.copy(address.sun_path, sizeof address.sun_path);
  sendto(socket_.get(), message.data(), message.size(), 0,
         reinterpret_cast<const sockaddr*>(&address), offsetof(sockaddr_un, sun_path) + length);
}

}  // namespace leasehold::daemon
