#include "control/server/lease_clock.h"

#include <fmt/core.h>

#include <cmath>
#include <ctime>
#include <fstream>
#include <sstream>

namespace leasehold::server {
namespace {

// Its value is "BOOT-ID OFFSET-MS SKEW-S EVENTS-KEPT-UNTIL".
constexpr std::string_view clock_key = "node/clock";

template <clockid_t clock>
int64_t read_ms() {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
}

}  // namespace

SystemTime SystemTime::real() {
  std::string boot_id = "unknown";
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot_id;
  return {boot_id, read_ms<CLOCK_BOOTTIME>, read_ms<CLOCK_REALTIME>};
}

LeaseClock::LeaseClock(Store& store, SystemTime system) : system_(std::move(system)) {
  std::string boot_id;
  int64_t offset_ms = 0;
  int64_t skew_s = 0;
  std::istringstream(store.document(clock_key).value_or("")) >> boot_id >> offset_ms >> skew_s >>
      events_kept_until_;
  offset_ms_ = offset_ms;
  const int64_t last_ms = int64_t{store.last_stamp().lease_time} * 1000;
  if (boot_id == system_.boot_id && now_ms() >= last_ms) {
    stored_skew_ = skew_s;
  } else {
    is_behind_ = system_.wall_ms() + (skew_s + 1) * 1000 < last_ms;
    offset_ms_ = std::max(system_.wall_ms() + skew_s * 1000, last_ms) - system_.since_boot_ms();
  }
  if (last_ms != 0) gap_ = {static_cast<Seconds>((now_ms() - last_ms) / 1000), !stored_skew_};
  if (gap_.length > store.journal_age() / 8) {
    const auto started = static_cast<Seconds>(now_ms() / 1000);
    events_kept_until_ =
        std::max(events_kept_until_, after(started, std::min(gap_.length, store.journal_age())));
    stored_skew_.reset();
  }
  store.keep_events_until(events_kept_until_);
}

int64_t LeaseClock::skew() const {
  return std::llround(static_cast<double>(now_ms() - wall_ms()) / 1000);
}

void LeaseClock::set(int64_t lease_ms) {
  offset_ms_ = lease_ms - system_.since_boot_ms();
  stored_skew_.reset();
  gap_ = {};
  is_behind_ = false;
}

std::optional<WriteBatch> LeaseClock::unsaved_state() {
  const int64_t skew_s = skew();
  // Rounding alone may move it by one.
  if (stored_skew_ && std::abs(skew_s - *stored_skew_) <= 1) return std::nullopt;
  stored_skew_ = skew_s;
  WriteBatch batch;
  batch.put(std::string(clock_key), fmt::format("{} {} {} {}", system_.boot_id, offset_ms_.load(),
                                                skew_s, events_kept_until_));
  return batch;
}

}  // namespace leasehold::server
