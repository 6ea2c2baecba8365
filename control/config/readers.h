#pragma once

#include "control/config/config.h"
#include "control/config/options.h"
#include "control/config/table.h"

// One reader for each top-level table of the file, and the checks that span tables.

namespace leasehold {

ServerConfig read_server(Table& table);
std::optional<ApiConfig> read_api(Table& file);
std::vector<PortSpec> read_ports(Table& file);
std::vector<SubnetConfig> read_subnets(Table& file, const FamilyOptions& server_options);
std::vector<NotifyConfig> read_notify(Table& file);
Host read_host(Table& table);

// The addresses of a subnet that a machine can hold.
Range usable_range(Prefix subnet);

// `has_every_subnet`: none was left out for its errors, so an address in none is worth a warning.
void check_config(const Config& config, bool has_every_subnet, Diagnostics& diagnostics);

}  // namespace leasehold
