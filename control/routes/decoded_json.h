#pragma once

#include "control/api/json.h"
#include "control/rehearsal/decoded.h"

namespace leasehold {

// Null for nothing.
api::Json to_json(const std::optional<Decoded>& message);

}  // namespace leasehold
