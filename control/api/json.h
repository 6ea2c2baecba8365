#pragma once

#include <nlohmann/json_fwd.hpp>

#include "control/api/http.h"

namespace leasehold::api {

// Keeps its keys in the order they were written, which is the order people read them in.
using Json = nlohmann::ordered_json;

// One line. Bytes that are not UTF-8 become U+FFFD instead of an exception.
std::string to_text(const Json& value);

Response json_response(const Json& value, unsigned status = 200);
// {"error": cause}
Response error_response(unsigned status, std::string_view cause);

// "2031-04-05T06:07:08Z"
std::string to_rfc3339(int64_t unix_time_s);

}  // namespace leasehold::api
