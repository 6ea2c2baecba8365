#pragma once

#include <nlohmann/json.hpp>

#include "control/api/json.h"
#include "lease-db/verify.h"

namespace leasehold::api {

inline Json summary_json(const StoreSummary& summary) {
  return {
      {"leases", summary.leases},       {"rows", summary.rows},
      {"documents", summary.documents}, {"events", summary.events},
      {"head", summary.head},           {"time", to_rfc3339(summary.last_commit.wall_ms / 1000)}};
}

}  // namespace leasehold::api
