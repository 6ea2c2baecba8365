#pragma once

#include "control/api/json.h"
#include "control/api/router.h"
#include "control/core/configurator.h"

// What the routes that change the configuration have in common.

namespace leasehold {

// The request's on-removal parameter.
std::optional<Removal> removal_of(const api::Request& request);

// The file in its body.
Proposal proposal_in(const api::Request& request);

api::Json to_json(const Applied& applied, const Clock& clock);

// Answers a Refused with 409 and its reasons.
api::Handler refusable(std::function<api::Json(const api::Request&)> handler);

}  // namespace leasehold
