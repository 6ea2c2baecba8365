#pragma once

#include "control/api/json.h"
#include "lease-db/change.h"

namespace leasehold::api {

// What a listed lease and an event have in common. A member that is not known is null.
Json lease_json(Change change, int64_t skew_s);

Json text_or_null(std::string text);

}  // namespace leasehold::api
