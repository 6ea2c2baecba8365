#include "control/daemon/watchdog.h"

#include <fmt/format.h>

#include <utility>

#include "control/log/log.h"

namespace leasehold {

Duty::Turn vital(std::string name, Duty::Turn turn) {
  return [pulse = std::make_shared<Pulse>(std::move(name)), turn = std::move(turn)] {
    pulse->beat();
    return turn();
  };
}

bool Watchdog::have_all_turned() {
  const std::vector<std::string> silent = round_.silent();
  if (silent.empty()) {
    round_ = RollCall();
    round_began_ = Time::now();
    has_complained_ = false;
  } else if (Time::now() - round_began_ > patience_ / 2 && !std::exchange(has_complained_, true)) {
    log::error("these threads are stuck: {}; unless they go on, the watchdog ends the server",
               fmt::to_string(fmt::join(silent, ", ")));
  }
  return silent.empty();
}

}  // namespace leasehold
