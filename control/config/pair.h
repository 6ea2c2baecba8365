#pragma once

#include <span>

#include "control/config/config.h"
#include "control/config/diagnostics.h"
#include "dataplane/snapshot/network.h"
#include "dataplane/snapshot/pair_share.h"

// What [pair] means for one machine, and for the subnets of its file.

namespace leasehold::config {

// Those of its ports too, since a twin that is not yet made has none in the kernel.
std::vector<Address> addresses_of(const Network& network);

// The share of the machine that has these addresses. Throws Error if it is neither server, or both.
PairShare share_of_machine(const PairConfig& pair, std::span<const Address> own_addresses);

// How many clients a pool has room for when only one server is left: the smaller share.
uint64_t smaller_share(const PoolConfig& pool);

// For a file with [pair].
void check_pair(const Config& config, Diagnostics& diagnostics);

}  // namespace leasehold::config
