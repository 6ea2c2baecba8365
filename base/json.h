#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "base/seconds.h"

namespace leasehold {

// Keeps its keys in the order they were written, which is the order people read them in.
using Json = nlohmann::ordered_json;

// One line. Bytes that are not UTF-8 become U+FFFD instead of an exception.
std::string to_text(const Json& value);

Json text_or_null(std::string text);

// A time on the lease clock as wall time; null if it is infinite.
Json lease_time_json(Seconds time, int64_t skew_s);

// "2031-04-05T06:07:08Z"
std::string to_rfc3339(int64_t unix_time_s);

}  // namespace leasehold
