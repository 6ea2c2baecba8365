#pragma once

#include "control/core/publisher.h"

// What holds for a host, wherever it comes from.

namespace leasehold {

// Visits whatever a host shares with another of the index, and that other.
void for_each_clash(const Host& host, const HostIndex& index,
                    const std::function<void(const std::string& what, const Host& other)>& visit);

// Why no host may have the address, as the rest of a sentence about it.
std::optional<std::string> objection_to_reserving(Address address, const Topology& topology);

// Adds the leases that the coming or going of a host can touch.
void widen(Scope& scope, const Host& host);
void widen(Scope& scope, const Topology& topology);

}  // namespace leasehold
