#pragma once

#include <atomic>
#include <functional>
#include <utility>

#include "control/server/commit/write_batch.h"
#include "dataplane/engine/clock.h"

namespace leasehold::server {

// What the kernel says of the time.
struct SystemTime {
  std::string boot_id;
  std::function<int64_t()> since_boot_ms;  // suspension included
  std::function<int64_t()> wall_ms;

  static SystemTime real();
};

// Runs with CLOCK_BOOTTIME, so a step of the wall clock ends no lease early. Its offset is stored
// with the boot id; only across a reboot must it trust the wall clock, and even then it never
// goes back.
class LeaseClock final : public Clock {
 public:
  // From the store's last commit to this start.
  struct Gap {
    Seconds length = 0;
    bool spans_reboot = false;     // so that only the wall clock vouches for it
    bool may_lack_leases = false;  // that another node of a cluster has granted meanwhile
  };

  // That time may not have passed at all, so the store's events are kept for as long again.
  LeaseClock(Store& store, SystemTime system);

  Seconds now() const override { return static_cast<Seconds>(now_ms() / 1000); }
  int64_t wall_ms() const override { return system_.wall_ms(); }
  int64_t skew() const override;
  int64_t now_ms() const { return system_.since_boot_ms() + offset_ms_; }

  // After a reboot, the wall clock was behind the store, so any time at all may have passed.
  bool is_behind() const { return is_behind_; }

  // The rest is for one thread. This one makes a standby's clock that of its cluster.
  void set(int64_t lease_ms);
  // Only once, and none after a cluster has told the time.
  Gap take_gap() { return std::exchange(gap_, {}); }
  // What must be stored, if the machine has rebooted or the wall clock has stepped since last time.
  std::optional<WriteBatch> unsaved_state();

 private:
  SystemTime system_;
  std::atomic<int64_t> offset_ms_{0};
  std::optional<int64_t> stored_skew_;
  Gap gap_;
  std::atomic<bool> is_behind_{false};
  Seconds events_kept_until_ = 0;
};

}  // namespace leasehold::server
