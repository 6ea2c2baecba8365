#pragma once

#include "control/explain/decoded.h"
#include "control/http/json.h"

namespace leasehold::api {

// Null for nothing.
Json to_json(const std::optional<explain::Decoded>& message);

}  // namespace leasehold::api
