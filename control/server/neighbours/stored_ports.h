#pragma once

#include "dataplane/leases/neighbour_messages.h"

// The workers' questions about a lease's switch port, which only its stored row has.
namespace leasehold {
class Store;
}  // namespace leasehold

namespace leasehold::server {

// For `wants_holder_probe`: false if the machine is plugged in elsewhere than it must be.
bool is_at_holders_port(const Store& store, const NeighbourReport& report);

// The answer to `wants_relay_data`.
NeighbourUpdate relay_data_of(const Store& store, const RelayPatterns& patterns, Address leased);

}  // namespace leasehold::server
