#include "control/http/json.h"

#include <fmt/core.h>

#include <chrono>
#include <nlohmann/json.hpp>

namespace leasehold::http {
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

HttpResponse json_response(const Json& value, unsigned status) {
  return {.status = status, .body = to_text(value) + '\n'};
}

HttpResponse error_response(unsigned status, std::string_view cause) {
  return json_response({{"error", cause}}, status);
}

Json object_in(const HttpRequest& request) {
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

}  // namespace leasehold::http
