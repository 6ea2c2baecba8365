#pragma once

#include <mutex>
#include <optional>

#include "base/descriptor.h"
#include "control/daemon/watchdog.h"

namespace leasehold::daemon {

struct Health {
  bool is_ready = false;  // it answers, or stands by
  bool is_disk_stalled = false;
  std::string summary;  // one line
};

// Tells systemd how the server fares, in the protocol of sd_notify(3). Any thread may call it.
class ServiceManager {
 public:
  // Before any thread starts: it takes its variables out of the environment, which hooks inherit.
  ServiceManager();

  // Null unless a manager listens. The thread reports readiness and status, and feeds the watchdog.
  std::unique_ptr<sys::PeriodicThread> keep_informed(std::function<Health()> health);

  void announce(const std::string& status);
  void reloading(const std::function<void()>& reload);
  void stopping();

 private:
  enum class Phase : uint8_t { starting, running, reloading, stopping };

  void report(const Health& health, bool is_overdue);
  void advance(Phase from, Phase to, std::string_view message);
  void send(std::string_view message) const;

  std::string address_;
  Descriptor socket_;
  std::chrono::microseconds interval_ = std::chrono::milliseconds(500);
  std::optional<Watchdog> watchdog_;

  std::mutex mutex_;
  Phase phase_ = Phase::starting;
  std::string status_;
};

}  // namespace leasehold::daemon
