#pragma once

#include "base/json.h"
#include "lease-db/change.h"

namespace leasehold::services {

// Of the attribute `iaids`.
std::optional<uint32_t> latest_iaid(Bytes iaids);

// What a listed lease and an event have in common. A member that is not known is null.
Json lease_json(Change change, int64_t skew_s);
// Appends that as text, with "subnet" as one more member. It builds no Json on the way.
void append_listed_lease(std::string& out, Change row, int64_t skew_s, std::string_view subnet);

}  // namespace leasehold::services
