#pragma once

#include <algorithm>

#include "control/server/lease_clock.h"

namespace leasehold::test {

// The true time, by which clients count, and what the server's kernel makes of it.
class MachineTime {
 public:
  Seconds now() const { return now_; }
  void advance(Seconds duration) { now_ += duration; }

  void step_wall_clock(int64_t by_s) {
    wall_error_s_ += by_s;
    least_unstored_error_s_ = std::min(least_unstored_error_s_, wall_error_s_);
  }
  // The server has seen the wall clock as it is, and has stored that.
  void note_stored() {
    least_unstored_error_s_ = wall_error_s_;
    is_boot_stored_ = true;
  }

  // A step forward that the server could not store does not outlast the reboot. One that did would
  // end leases early, which is a limit of promise 3.
  void reboot() {
    booted_ = now_;
    ++boots_;
    is_boot_stored_ = false;
    restart();
  }
  // Until its first commit after a reboot, the server has only the wall clock to start from.
  void restart() {
    if (!is_boot_stored_) wall_error_s_ = least_unstored_error_s_;
  }

  server::SystemTime system() const {
    return {"boot-" + std::to_string(boots_), [this] { return int64_t{now_ - booted_} * 1000; },
            [this] { return (now_ + wall_error_s_) * 1000; }};
  }

 private:
  Seconds now_ = 1'800'000'000;
  Seconds booted_ = now_;
  unsigned boots_ = 0;
  bool is_boot_stored_ = false;
  int64_t wall_error_s_ = 0;
  int64_t least_unstored_error_s_ = 0;
};

}  // namespace leasehold::test
