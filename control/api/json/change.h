#pragma once

#include "control/api/process.h"
#include "control/http/json.h"
#include "control/http/router.h"
#include "control/server/versions/config_change.h"

// What the routes that change the configuration have in common.

namespace leasehold::api {

// The request's on-removal parameter.
std::optional<config::Removal> removal_of(const HttpRequest& request);

// The file in its body.
server::CandidateConfig candidate_in(const HttpRequest& request);

// Its author, and its parameters dry-run and confirm.
server::ChangeTerms terms_of(const HttpRequest& request);

Json outcome_json(const server::ApplyResult& applied, const Clock& clock,
                  const HttpRequest& request);

}  // namespace leasehold::api
