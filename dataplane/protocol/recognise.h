#pragma once

#include "dataplane/leases/lease_manager.h"
#include "dataplane/protocol/request.h"

namespace leasehold {

// The first step, which a burst takes early so as to prefetch the host.
void recognise_by_mac(const Snapshot& snapshot, Request& request);

// Finds the client's host and classes, on the worker that owns its link. The client must have its
// `index_key` by then.
Drop recognise(LeaseManager& lease_manager, Request& request);

// Has a DHCPv4 lease remember what its relay added, for its unicast renewals.
void remember_relay_data(const Request& request, Slot& lease);

}  // namespace leasehold
