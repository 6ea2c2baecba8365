#pragma once

#include <optional>

#include "control/api/http.h"
#include "control/monitoring/vitals.h"

// The causes are fixed texts, since anybody who can reach the API's port may read them.

namespace leasehold {

using Cause = std::optional<std::string_view>;

// Waits for each running worker to go once round its loop, for some seconds at most.
Cause why_unhealthy();

// None if it answers clients and can store, or is a standby that could take over.
Cause why_unready(const Vitals& vitals);

// 200, or 503 with the cause.
api::Response verdict_response(Cause cause);

}  // namespace leasehold
