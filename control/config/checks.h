#pragma once

#include <functional>
#include <set>

#include "control/config/config.h"
#include "control/config/diagnostics.h"

namespace leasehold::config {

// The checks that span tables.

// The addresses of a subnet that a machine can hold.
Range usable_range(Prefix subnet);

// Those that a host, a class or a subnet may name, and the empty one.
std::set<std::string_view> profile_names(const Config& config);
// Those that the options of subnets, pools, classes and hosts name. Sorted and distinct.
std::vector<Address> routers_of(const Config& config);
// Tells whether check_config() passes a reservation in silence. `config` is valid, and outlives it.
std::function<bool(Address)> reservable_in(const Config& config);

// That each profile and class which is named exists.
void check_names(const Config& config, Diagnostics& diagnostics);
// `has_every_subnet`: none was left out for its errors, so an address in none is worth a warning.
void check_config(const Config& config, bool has_every_subnet, Diagnostics& diagnostics);

}  // namespace leasehold::config
