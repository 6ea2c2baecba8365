#pragma once

#include "dataplane/leases/lease_table.h"
#include "dataplane/protocol/request.h"

namespace leasehold {

// Finds the client's host and classes, on the worker that owns its link.
Drop recognise(const Snapshot& snapshot, const LeaseTable& table, Request& request);

}  // namespace leasehold
