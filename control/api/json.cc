#include "control/api/json.h"

#include <fmt/core.h>

#include <chrono>
#include <nlohmann/json.hpp>

namespace leasehold::api {
namespace {

constexpr size_t max_depth = 32;
constexpr size_t max_members = 1000;  // of one object, which takes quadratic time to build
constexpr size_t max_values = 16'000'000;

void check_limit(size_t count, size_t limit, std::string_view what) {
  if (count > limit)
    throw HttpError(400, fmt::format("the body {}; send less, or check its brackets",
                                     fmt::format(fmt::runtime(what), limit)));
}

// Returns how many members its objects have in all. The parser's own callback could apply the
// limits, but makes a long array quadratic.
size_t check_shape(std::string_view json) {
  std::vector<size_t> open{0};  // the members so far, at each depth
  size_t members = 0;
  size_t values = 0;
  bool in_text = false;
  for (size_t at = 0; at < json.size(); ++at) {
    const char letter = json[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_text = !in_text;
    if (in_text) continue;
    if (letter == '[' || letter == '{') {
      check_limit(open.size(), max_depth, "nests more than {} deep");
      check_limit(++values, max_values, "has more than {} values");
      open.push_back(0);
    } else if ((letter == ']' || letter == '}') && open.size() > 1) {
      open.pop_back();
    } else if (letter == ':') {
      check_limit(++open.back(), max_members, "has an object of more than {} members");
      ++members;
    } else if (letter == ',') {
      check_limit(++values, max_values, "has more than {} values");
    }
  }
  return members;
}

size_t count_members(const Json& value) {
  if (!value.is_structured()) return 0;
  size_t count = value.is_object() ? value.size() : 0;
  for (const Json& child : value) count += count_members(child);
  return count;
}

}  // namespace

std::string to_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Response json_response(const Json& value, unsigned status) {
  return {.status = status, .body = to_text(value) + '\n'};
}

Response error_response(unsigned status, std::string_view cause) {
  return json_response({{"error", cause}}, status);
}

Json object_in(const Request& request) {
  const size_t members = check_shape(request.body);
  try {
    Json body = Json::parse(request.body);
    if (count_members(body) != members)
      throw HttpError(400, "an object of the body has a key twice; give each key once");
    if (body.is_object()) return body;
  } catch (const Json::parse_error& error) {
    throw HttpError(400, "the body is not valid JSON, at byte " + std::to_string(error.byte));
  } catch (const Json::out_of_range&) {
    throw HttpError(400, "the body holds a number that is too large");
  }
  throw HttpError(400, "the body is not a JSON object; put it in braces");
}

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

}  // namespace leasehold::api
