#pragma once

#include "control/server/decisions/decision_memory.h"
#include "control/server/leases/history.h"

namespace leasehold::server {

class ServerView;

// Completes what is remembered of a machine from its history. A lease's events stand in for
// requests that were forgotten or missed, and name the switch port that a unicast renewal lacks.
LastDecisions completed(LastDecisions remembered, const History& history, const ServerView& server);

}  // namespace leasehold::server
