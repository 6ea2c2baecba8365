#include "control/daemon/watchdog.h"

#include <fmt/format.h>

#include <utility>

#include "control/sys/log.h"

namespace leasehold::daemon {

sys::PeriodicThread::Step watched(std::string name, sys::PeriodicThread::Step step) {
  return [heartbeat = std::make_shared<Heartbeat>(std::move(name)), step = std::move(step)] {
    heartbeat->beat();
    return step();
  };
}

bool Watchdog::are_all_alive() {
  const std::vector<std::string> silent = round_.silent();
  if (silent.empty()) {
    round_ = LivenessCheck();
    round_began_ = Time::now();
    has_complained_ = false;
  } else if (Time::now() - round_began_ > timeout_ / 2 && !std::exchange(has_complained_, true)) {
    log::error(
        "these threads are stuck: {}; unless they recover, systemd's watchdog ends the server",
        fmt::to_string(fmt::join(silent, ", ")));
  }
  return silent.empty();
}

}  // namespace leasehold::daemon
