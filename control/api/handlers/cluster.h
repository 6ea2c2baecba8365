#pragma once

#include "control/api/process.h"
#include "control/http/json.h"

namespace leasehold::cluster {
class Member;
}  // namespace leasehold::cluster

namespace leasehold::api {

// This node's role, and the others as it last saw them.
Json cluster_json(const cluster::Member& member, const Clock& clock);

// The answer to a change that was sent to a node which is not the active one.
HttpResponse not_active(const cluster::Member& member);

}  // namespace leasehold::api
