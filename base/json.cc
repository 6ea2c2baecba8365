#include "base/json.h"

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

namespace leasehold {

std::string to_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json text_or_null(std::string text) { return text.empty() ? Json() : Json(std::move(text)); }

Json lease_time_json(Seconds time, int64_t skew_s) {
  return time == infinite ? Json() : Json(to_rfc3339(time - skew_s));
}

// strftime() would take longer than all the rest of a listed lease.
std::string to_rfc3339(int64_t unix_time_s) {
  constexpr int64_t start_of_year_0 = -62'167'219'200;
  constexpr int64_t end_of_9999 = 253'402'300'799;
  const std::chrono::sys_seconds time{
      std::chrono::seconds(std::clamp(unix_time_s, start_of_year_0, end_of_9999))};
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  std::string text = "0000-00-00T00:00:00Z";
  const auto put = [&](size_t at, int64_t below_100) {
    text[at] = static_cast<char>('0' + below_100 / 10);
    text[at + 1] = static_cast<char>('0' + below_100 % 10);
  };
  put(0, static_cast<int>(date.year()) / 100);
  put(2, static_cast<int>(date.year()) % 100);
  put(5, static_cast<unsigned>(date.month()));
  put(8, static_cast<unsigned>(date.day()));
  put(11, clock.hours().count());
  put(14, clock.minutes().count());
  put(17, clock.seconds().count());
  return text;
}

}  // namespace leasehold
