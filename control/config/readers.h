#pragma once

#include <functional>
#include <set>

#include "control/config/config.h"
#include "control/config/options.h"
#include "control/config/table.h"

// One reader for each top-level table of the file, and the checks that span tables.

namespace leasehold {

std::string as_socket_path(const Node& node);
ServerConfig read_server(Table& table);
std::optional<ApiConfig> read_api(Table& file);
std::optional<ClusterConfig> read_cluster(Table& file);
DnsmasqConfig read_dnsmasq(Table& file);
std::vector<PortSpec> read_ports(Table& file);
std::vector<SubnetConfig> read_subnets(Table& file, const FamilyOptions& server_options);
std::vector<NotifyConfig> read_notify(Table& file);
Host read_host(Table& table);
std::vector<Host> read_hosts(Table& file);
std::vector<BootProfile> read_boot_profiles(Table& file);
std::vector<ClientClass> read_classes(Table& file);

// A key of a boot profile, such as "uefi-x64", or a number.
uint16_t as_architecture(const Node& node);
std::string architecture_name(uint16_t number);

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

}  // namespace leasehold
