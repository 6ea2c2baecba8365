#pragma once

#include <string>
#include <vector>

#include "control/config/label_selector.h"
#include "dataplane/snapshot/snapshot.h"

// The reasons for which more than one kind of change is refused.

namespace leasehold::server {

std::string quoted_name(std::string_view name);
std::string no_such_host(std::string_view name);
std::string no_host_with(const config::LabelSelector& labels);
std::string no_such_profile(std::string_view name);
// For a host of the configuration file or of [dnsmasq].
std::string change_it_where_it_is(const Host& host, const Snapshot& snapshot);

// Throws ChangeRejected with the first hundred.
void throw_if_any(std::vector<std::string> reasons);

}  // namespace leasehold::server
