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

Json object_in(const Request& request) {
  constexpr int max_depth = 32;
  // The parser's own callback could count the depth, but makes a long array quadratic.
  int depth = 0;
  bool in_text = false;
  for (size_t at = 0; at < request.body.size() && depth <= max_depth; ++at) {
    const char letter = request.body[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_text = !in_text;
    if (!in_text)
      depth += int{letter == '[' || letter == '{'} - int{letter == ']' || letter == '}'};
  }
  if (depth > max_depth)
    throw HttpError(400, "the body nests more than 32 deep; check its brackets");
  try {
    Json body = Json::parse(request.body);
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

std::string to_rfc3339(int64_t unix_time_s) {
  const std::time_t time = unix_time_s;
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace leasehold::api
