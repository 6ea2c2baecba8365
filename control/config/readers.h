#pragma once

#include "control/config/config.h"
#include "control/config/options.h"
#include "control/config/table.h"

namespace leasehold::config {

// What the rows of schema.cc call, by the file that has it.
template <class Settings>
using KeyReader = void(ConfigTable& table, std::string_view key, Settings& settings);

// read_server.cc
inline constexpr int64_t max_workers = 64;
KeyReader<Config> read_server, read_api, read_options_table;
KeyReader<ServerConfig> leave_to_options_table;
KeyReader<ApiCredentialFiles> read_admin_token, read_tokens;
std::string as_socket_path(const Node& node);
std::string as_log_level(const Node& node);
Removal as_removal(const Node& node);
Buffer as_duid(const Node& node);
std::vector<unsigned> as_cores(const Node& node);
ListenAddress as_listen_address(const Node& node);
std::string as_token_name(const Node& node);
http::AccessRole as_role(const Node& node);

// read_cluster.cc
KeyReader<Config> read_cluster;
std::string as_cluster_name(const Node& node);
std::vector<std::string> as_etcd_urls(const Node& node);
Seconds as_takeover_time(const Node& node);
Seconds as_cluster_wait(const Node& node);        // 0 for "off"
uint32_t as_write_behind_rate(const Node& node);  // 0 for "off"
std::string as_api_url(const Node& node);
uint64_t as_log_size(const Node& node);
bool uses_tls(const ConfigTable& table, const ClusterConfig& cluster);

// read_pair.cc
KeyReader<Config> read_pair;
Address as_pair_address(const Node& node);

// read_port.cc
KeyReader<Config> read_ports;
KeyReader<PortSpec> read_port_interface, read_vlans;
Driver as_driver(const Node& node);
BondMode as_bond_mode(const Node& node);
std::string as_devargs(const Node& node);
std::string as_interface_name(const Node& node);
bool may_be_bond(const ConfigTable& table, const PortSpec& port);

// A misspelt driver is one error, and not one more for each key that depends on it.
template <Driver... drivers>
bool may_use(const ConfigTable& table, const PortSpec& port) {
  return ((port.driver == drivers) || ...) || table.is_bad("driver");
}

// read_subnet.cc
KeyReader<Config> read_subnets;
KeyReader<SubnetConfig> read_default_route, read_subnet_options, read_pools;
KeyReader<PoolConfig> read_pool_range, read_pool_prefix, read_delegated_length, read_pool_options;
Prefix as_cidr(const Node& node);
Address as_ipv4_address(const Node& node);
Seconds as_finite_duration(const Node& node);
Probing as_probing(const Node& node);
bool as_identify_by_id(const Node& node);
Family family_of_subnet(const ConfigTable& subnet);

// read_host.cc
KeyReader<Config> read_hosts;
KeyReader<Host> read_circuit_ids, read_remote_id, read_reserved_addresses, read_labels;
Host read_host(ConfigTable& table);
std::string as_host_name(const Node& node);
Mac as_mac(const Node& node);
Buffer as_client_id(const Node& node);
Uuid as_uuid(const Node& node);
Prefix as_reserved_prefix(const Node& node);
bool has_switch_port(const ConfigTable& table, const Host& host);

template <class HostOrClass>
void read_options_of_both_families(ConfigTable& table, std::string_view key, HostOrClass& owner) {
  const FamilyOptions options = read_options(table.find(key), table.diagnostics());
  owner.options4 = OptionSet(options.v4);
  owner.options6 = OptionSet(options.v6);
}

// read_boot.cc
KeyReader<Config> read_boot_profiles;
KeyReader<BootProfile> read_boot_servers, read_boot_file, read_boot_files_by_number;
BootName as_boot_name(const Node& node);
// A key of a boot profile, such as "uefi-x64", or a number.
uint16_t as_architecture(const Node& node);
std::string architecture_name(uint16_t number);

// read_class.cc
KeyReader<Config> read_classes;
KeyReader<ClientClass> read_match, read_relay_condition, read_subnet_condition,
    read_option4_conditions, read_option6_conditions;
Condition::Pattern as_pattern(const Node& node);
Condition::Pattern as_mac_prefix(const Node& node);
Condition::Pattern as_first_architecture(const Node& node);
void add_condition(ClientClass& to, Field field, const Node& node,
                   Condition::Pattern (*convert)(const Node&));

// read_notify.cc
KeyReader<Config> read_consumers;
KeyReader<NotifyConfig> read_event_filter;
KeyReader<ExecSinkConfig> read_command;
KeyReader<WebhookSinkConfig> read_webhook_url;
std::string as_consumer_name(const Node& node);
Seconds as_sink_timeout(const Node& node);
std::string as_url_file(const Node& node);
std::string as_script_path(const Node& node);
std::string as_maas_socket(const Node& node);
bool may_be_https(const ConfigTable& table, const WebhookSinkConfig& webhook);

}  // namespace leasehold::config
