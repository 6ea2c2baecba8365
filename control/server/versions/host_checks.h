#pragma once

#include "control/server/versions/published_snapshot.h"

// What holds for a host, wherever it comes from.

namespace leasehold::server {

// Visits whatever a host shares with another of the index, and that other.
using ClashVisitor = std::function<void(const std::string& what, const Host& other)>;
void for_each_clash(const Host& host, const HostIndex& index, const ClashVisitor& visit);
// The same for its ports that hold on the links of its reservations.
void for_each_clash_on_links(const Host& host, const HostIndex& index, const Topology& topology,
                             const ClashVisitor& visit);

// Why no host may have the address, as the rest of a sentence about it.
std::optional<std::string> objection_to_reserving(Address address, const Topology& topology);

// A warning for each reservation of a router's or the server's address. One may be older than that
// use of the address, and is then kept but never given out.
std::vector<std::string> idle_reservations(const Snapshot& snapshot);

// Adds the leases that the coming or going of a host can touch.
void widen(ChangeScope& scope, const Host& host);
void widen(ChangeScope& scope, const Topology& topology);
// A scope names a prefix by its first address. This adds the length that its pool delegates.
Prefix as_leased(const Topology& topology, Address address);

}  // namespace leasehold::server
