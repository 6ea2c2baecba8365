#pragma once

#include "control/api/json.h"
#include "control/api/router.h"

namespace leasehold::cluster {

class Member;

// This node's role, and the others as it last saw them.
api::Json status_json(const Member& member);

// The answer to a change that was sent to a node which is not the active one.
api::Response not_active(const Member& member);

// GET /v1/cluster and POST /v1/cluster/handover. Without a member, both say so.
void add_cluster_routes(api::Router& router, Member* member);

}  // namespace leasehold::cluster
