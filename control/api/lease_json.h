#pragma once

#include "control/api/json.h"
#include "lease-db/change.h"

namespace leasehold::api {

// What a listed lease and an event have in common. A member that is not known is null.
Json lease_json(Change change, int64_t skew_s);
// Appends that as text, with "subnet" as one more member. It builds no Json on the way.
void append_listed_lease(std::string& out, Change row, int64_t skew_s, std::string_view subnet);

Json text_or_null(std::string text);

}  // namespace leasehold::api
