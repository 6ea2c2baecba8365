#pragma once

#include "control/http/json.h"
#include "control/server/decisions/decision.h"

namespace leasehold::api {

// Null for null.
Json decision_json(const server::SharedDecision& decision);

}  // namespace leasehold::api
