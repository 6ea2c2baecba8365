#include "control/api/json.h"

#include <ctime>
#include <nlohmann/json.hpp>

namespace leasehold::api {

std::string to_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Response json_response(const Json& value, unsigned status) {
  return {.status = status, .body = to_text(value) + '\n'};
}

Response error_response(unsigned status, std::string_view cause) {
  return json_response({{"error", cause}}, status);
}

std::string to_rfc3339(int64_t unix_time_s) {
  const std::time_t time = unix_time_s;
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace leasehold::api
