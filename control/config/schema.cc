#include "control/config/schema.h"

#include "control/config/key_kinds.h"
#include "control/config/readers.h"
#include "dataplane/ports/sizing.h"

namespace leasehold::config {

// Every key of the configuration file. A test requires that the manual names each.
namespace {

using key::at_restart, key::distinct, key::list, key::required, key::secret, key::special,
    key::value;

// [server]
constexpr ConfigKey<ServerConfig> server_rows[] = {
    at_restart<&ServerConfig::data_dir, as_line>("data-dir"),
    at_restart<&ServerConfig::socket, as_socket_path>("socket"),
    at_restart<&ServerConfig::user, as_line>("user"),
    at_restart<&ServerConfig::workers, as_integer_in<1, max_workers>>("workers"),
    at_restart<&ServerConfig::cores, as_cores>("cores"),
    at_restart<&ServerConfig::spin, as_bool>("spin"),
    value<&ServerConfig::log_level, as_log_level>("log-level"),
    value<&ServerConfig::log_requests, as_bool>("log-requests"),
    value<&ServerConfig::on_removal, as_removal>("on-removal"),
    at_restart<&ServerConfig::journal_bytes, as_size>("journal-size"),
    at_restart<&ServerConfig::journal_age, as_duration>("journal-age"),
    at_restart<&ServerConfig::duid, as_duid>("duid"),
    special(leave_to_options_table, "options"),
};

// [api]
constexpr ConfigKey<ApiConfig> api_rows[] = {
    required<&ApiConfig::listen, as_listen_address>("listen"),
};

constexpr ConfigKey<ApiCredentialFiles> credential_rows[] = {
    special(read_admin_token, "token-file"),
    special(read_tokens, "token"),
    value<&ApiCredentialFiles::certificate, as_line>("certificate-file"),
    value<&ApiCredentialFiles::key, as_line>("key-file"),
    secret<ApiCredentialFiles>("key"),
};

// [[api.token]]
constexpr ConfigKey<TokenConfig> token_rows[] = {
    required<&TokenConfig::name, as_token_name>("name"),
    required<&TokenConfig::file, as_line>("file"),
    required<&TokenConfig::role, as_role>("role"),
};

// [cluster]
constexpr ConfigKey<ClusterConfig>::Requirement with_https{
    uses_tls, "has no effect on an http:// URL", "write each URL with https://"};

constexpr ConfigKey<ClusterConfig> cluster_rows[] = {
    required<&ClusterConfig::name, as_cluster_name>("name"),
    required<&ClusterConfig::node, as_cluster_name>("node"),
    required<&ClusterConfig::etcd, as_etcd_urls>("etcd"),
    value<&ClusterConfig::ca_file, as_line>("ca-file").only(with_https),
    value<&ClusterConfig::certificate_file, as_line>("certificate-file").only(with_https),
    value<&ClusterConfig::key_file, as_line>("key-file"),
    value<&ClusterConfig::user, as_line>("user"),
    value<&ClusterConfig::password_file, as_line>("password-file"),
    secret<ClusterConfig>("password"),
    value<&ClusterConfig::takeover_time, as_takeover_time>("takeover-time"),
    value<&ClusterConfig::grace, as_cluster_wait>("grace"),
    value<&ClusterConfig::founding_wait, as_cluster_wait>("founding-wait"),
    value<&ClusterConfig::write_behind_rate, as_write_behind_rate>("write-behind-rate"),
    value<&ClusterConfig::api_url, as_api_url>("api-url"),
    value<&ClusterConfig::log_bytes, as_log_size>("log-size"),
};

// [pair]
constexpr ConfigKey<PairConfig> pair_rows[] = {
    required<&PairConfig::even, as_pair_address>("even"),
    required<&PairConfig::odd, as_pair_address>("odd"),
};

// [dnsmasq]
constexpr ConfigKey<DnsmasqConfig> dnsmasq_rows[] = {
    list<&DnsmasqConfig::hosts_dirs, as_line>("hosts-dir"),
    list<&DnsmasqConfig::hosts_files, as_line>("hosts-file"),
    list<&DnsmasqConfig::opts_dirs, as_line>("opts-dir"),
    list<&DnsmasqConfig::opts_files, as_line>("opts-file"),
    value<&DnsmasqConfig::lease_file, as_line>("lease-file"),
};

// [[port]]
using PortRequirement = ConfigKey<PortSpec>::Requirement;
constexpr PortRequirement with_pci{may_use<Driver::pci>, "is only for the pci driver", "remove it"};
constexpr PortRequirement with_twin{
    may_use<Driver::pci, Driver::tap, Driver::memif>, "is only for the pci, tap and memif drivers",
    "remove it: this port uses the addresses and VLANs that its interface has"};

constexpr ConfigKey<PortSpec> port_rows[] = {
    value<&PortSpec::driver, as_driver>("driver"),
    special(read_port_interface, "interface"),
    value<&PortSpec::bond, as_bond_mode>("bond")
        .only({with_pci.holds, with_pci.problem, "name the kernel's bond as the interface"})
        .only({may_be_bond, "needs two or more devices",
               R"(list them like interface = ["3b:00.0", "3b:00.1"])"}),
    value<&PortSpec::queues, as_integer_in<1, max_queues_of_port>>("queues"),
    value<&PortSpec::checksum_offload, as_bool>("checksum-offload").only(with_pci),
    value<&PortSpec::devargs, as_devargs>("devargs").only(with_pci),
    value<&PortSpec::zero_copy, as_bool>("zero-copy")
        .only({may_use<Driver::af_xdp>, "is only for the af-xdp driver", "remove it"}),
    value<&PortSpec::twin, as_interface_name>("twin").only(with_twin),
    list<&PortSpec::addresses, as_interface_address>("addresses", "address").only(with_twin),
    special(read_vlans, "vlans").only(with_twin),
};

constexpr ConfigKey<TapVlan> vlan_rows[] = {
    list<&TapVlan::addresses, as_interface_address>("addresses", "address"),
    required<&TapVlan::id, as_integer_in<1, 4094>>("id"),
};

// [[subnet]]
template <Family family, class Settings>
bool is_of(const ConfigTable& subnet, const Settings& /*read*/) {
  return family_of_subnet(subnet) == family;
}
constexpr ConfigKey<SubnetConfig>::Requirement ipv4{is_of<Family::v4>, "is only for IPv4 subnets",
                                                    "remove it"};
constexpr ConfigKey<SubnetConfig>::Requirement ipv6{is_of<Family::v6>, "is only for IPv6 subnets",
                                                    "remove it"};

// A member of SubnetPolicy, which reaches the workers as it is.
template <auto member, auto convert>
constexpr ConfigKey<SubnetConfig> policy(std::string_view name) {
  return {{name}, [](ConfigTable& table, std::string_view key, SubnetConfig& subnet) {
            table.read(key, subnet.policy.*member, convert);
          }};
}

constexpr ConfigKey<SubnetConfig> subnet_rows[] = {
    required<&SubnetConfig::cidr, as_cidr>("cidr"),
    value<&SubnetConfig::link, as_line>("link"),
    list<&SubnetConfig::tags, as_line>("tags"),
    value<&SubnetConfig::boot, as_line>("boot"),
    policy<&SubnetPolicy::known_only, as_bool>("known-only"),
    policy<&SubnetPolicy::probing, as_probing>("probe"),
    policy<&SubnetPolicy::lease_time, as_duration>("lease-time"),
    policy<&SubnetPolicy::offer_time, as_finite_duration>("offer-time"),
    policy<&SubnetPolicy::decline_time, as_duration>("decline-time"),
    policy<&SubnetPolicy::rapid_commit, as_bool>("rapid-commit"),
    policy<&SubnetPolicy::max_leases, as_integer_in<1, UINT32_MAX>>("max-leases"),
    policy<&SubnetPolicy::identify_by_id, as_identify_by_id>("identify-by"),
    policy<&SubnetPolicy::bootp, as_bool>("bootp").only(ipv4),
    policy<&SubnetPolicy::proxy, as_bool>("proxy").only(ipv4),
    policy<&SubnetPolicy::subnet_selection, as_bool>("subnet-selection").only(ipv4),
    policy<&SubnetPolicy::server_id, as_ipv4_address>("server-id").only(ipv4),
    list<&SubnetConfig::interface_ids, as_text_or_hex>("interface-id").only(ipv6),
    value<&SubnetConfig::router_advertisements, as_bool>("router-advertisements").only(ipv6),
    special(read_default_route, "default-route").only(ipv6),
    special(read_subnet_options, "options"),
    special(read_pools, "pool"),
};

// These names are part of the store's format.
constexpr RetainedSetting retained_rows[] = {
    {"identify-by-id", &SubnetPolicy::identify_by_id},
    {"server-id", &SubnetPolicy::server_id},
};

// [[subnet.pool]]
template <bool wanted>
bool has_prefix(const ConfigTable& pool, const PoolConfig& /*read*/) {
  return pool.has("prefix") == wanted;
}
constexpr ConfigKey<PoolConfig>::Requirement of_addresses{
    has_prefix<false>, "is only for a pool of addresses, since a prefix cannot be probed",
    "remove it"};

constexpr ConfigKey<PoolConfig> pool_rows[] = {
    special(read_pool_range, "range")
        .only({has_prefix<false>, "cannot be used together with prefix",
               "give each its own [[subnet.pool]]"}),
    special(read_pool_prefix, "prefix"),
    special(read_delegated_length, "delegated-length")
        .only({has_prefix<true>, "is only for a pool of prefixes",
               "remove it, or give prefix in place of range"}),
    value<&PoolConfig::lease_time, as_duration>("lease-time"),
    value<&PoolConfig::known_only, as_bool>("known-only"),
    list<&PoolConfig::classes, as_line>("classes"),
    value<&PoolConfig::probing, as_probing>("probe").only(of_addresses),
    value<&PoolConfig::reclaim_after, as_finite_duration>("reclaim-after").only(of_addresses),
    special(read_pool_options, "options"),
};

// [[host]]
constexpr ConfigKey<Host> host_rows[] = {
    required<&Host::name, as_host_name>("name"),
    distinct<&Host::macs, as_mac>("macs", "mac"),
    distinct<&Host::client_ids, as_client_id>("client-ids", "client-id", "duids", "duid"),
    distinct<&Host::uuids, as_uuid>("uuids", "uuid"),
    special(read_circuit_ids, "circuit-id", "circuit-ids", "interface-id"),
    special(read_remote_id, "remote-id"),
    distinct<&Host::relays, as_address>("relays", "relay")
        .only({has_switch_port, "needs a switch port, and the host has none", "add a circuit-id"}),
    special(read_reserved_addresses, "addresses", "address"),
    distinct<&Host::prefixes, as_reserved_prefix>("prefixes", "prefix"),
    value<&Host::ignored, as_bool>("ignore"),
    value<&Host::boot_name, as_line>("boot"),
    value<&Host::lease_time, as_duration>("lease-time"),
    special(read_options_of_both_families<Host>, "options"),
    special(read_labels, "labels"),
};

// [boot.NAME]
constexpr ConfigKey<BootProfile> boot_rows[] = {
    special(read_boot_servers, "server"),
    special(read_boot_file, "bios", "uefi-ia32", "uefi-x64", "uefi-arm64"),
    special(read_boot_file, "http-ia32", "http-x64", "http-arm64"),
    special(read_boot_files_by_number, "arch"),
    value<&BootProfile::ipxe, as_boot_name>("ipxe"),
    value<&BootProfile::firmware_lease_time, as_duration>("firmware-lease-time"),
};

// [[class]]
constexpr ConfigKey<ClientClass> class_rows[] = {
    required<&ClientClass::name, as_line>("name"),
    special(read_match, "match"),
    special(read_options_of_both_families<ClientClass>, "options"),
    value<&ClientClass::lease_time, as_duration>("lease-time"),
    value<&ClientClass::ignored, as_bool>("ignore"),
    value<&ClientClass::boot_name, as_line>("boot"),
};

template <Field::Kind field, Condition::Pattern (*convert)(const Node&)>
constexpr ConfigKey<ClientClass> condition(std::same_as<const char*> auto... names) {
  return {{names...}, [](ConfigTable& match, std::string_view key, ClientClass& read) {
            if (const Node* node = match.find(key)) add_condition(read, {field}, *node, convert);
          }};
}

constexpr ConfigKey<ClientClass> match_rows[] = {
    condition<Field::Kind::mac, as_mac_prefix>("mac-prefix"),
    condition<Field::Kind::vendor_class, as_pattern>("vendor-class"),
    condition<Field::Kind::user_class, as_pattern>("user-class"),
    condition<Field::Kind::architecture, as_first_architecture>("arch"),
    condition<Field::Kind::circuit_id, as_pattern>("circuit-id", "interface-id"),
    condition<Field::Kind::remote_id, as_pattern>("remote-id"),
    special(read_relay_condition, "relay"),
    special(read_subnet_condition, "subnet"),
    special(read_option4_conditions, "option"),
    special(read_option6_conditions, "option6"),
};

// [[notify]]: first the keys of each kind of sink, which are known only beside its destination.
constexpr ConfigKey<ExecSinkConfig> exec_rows[] = {
    special(read_command, "exec"),
};

constexpr ConfigKey<WebhookSinkConfig> webhook_rows[] = {
    special(read_webhook_url, "webhook"),
    value<&WebhookSinkConfig::url_file, as_url_file>("webhook-file"),
    value<&WebhookSinkConfig::token_file, as_line>("token-file"),
    value<&WebhookSinkConfig::ca_file, as_line>("ca-file").only(
        {may_be_https, "is only for https", "use an https URL, or remove it"}),
};

constexpr ConfigKey<DnsmasqScriptConfig> dnsmasq_script_rows[] = {
    value<&DnsmasqScriptConfig::script, as_script_path>("dnsmasq-script"),
};

constexpr ConfigKey<MaasSinkConfig> maas_rows[] = {
    value<&MaasSinkConfig::socket, as_maas_socket>("maas-socket"),
};

template <class Kind, const auto& rows>
constexpr ConfigKey<NotifyConfig> destination(std::same_as<const char*> auto... names) {
  return {{names...}, [](ConfigTable& table, std::string_view key, NotifyConfig& notify) {
            if (table.find(key) != nullptr) read_keys(table, rows, notify.sink.emplace<Kind>());
          }};
}

constexpr ConfigKey<NotifyConfig> destination_rows[] = {
    destination<ExecSinkConfig, exec_rows>("exec"),
    destination<WebhookSinkConfig, webhook_rows>("webhook", "webhook-file"),
    destination<DnsmasqScriptConfig, dnsmasq_script_rows>("dnsmasq-script"),
    destination<MaasSinkConfig, maas_rows>("maas-socket"),
};

constexpr ConfigKey<NotifyConfig> notify_rows[] = {
    required<&NotifyConfig::name, as_consumer_name>("name"),
    value<&NotifyConfig::timeout, as_sink_timeout>("timeout"),
    special(read_event_filter, "events"),
};

// [observe], [limits] and [leasequery]
constexpr ConfigKey<ObserveConfig> observe_rows[] = {
    value<&ObserveConfig::forget_after, as_duration>("forget-after"),
};

constexpr ConfigKey<RateLimits> limits_rows[] = {
    value<&RateLimits::client, as_integer_in<0, RateLimits::highest>>("client-rate"),
    value<&RateLimits::switch_port, as_integer_in<0, RateLimits::highest>>("switch-port-rate"),
};

constexpr ConfigKey<Config> leasequery_rows[] = {
    list<&Config::may_query, as_range>("allow"),
};

// The file. A table whose keys need no check of each other goes to the end of `path`.
template <const auto& rows, auto... path>
constexpr ConfigKey<Config> plain_table(std::string_view name) {
  return {{name}, [](ConfigTable& file, std::string_view key, Config& config) {
            file.for_each_table(key, "[" + std::string(key) + "]", [&](ConfigTable& table) {
              read_keys(table, rows, (config.*....*path));
            });
          }};
}

template <auto... path>
constexpr ConfigKey<Config> whole_at_restart(ConfigKey<Config> row) {
  row.differs = [](const Config& a, const Config& b) { return (a.*....*path) != (b.*....*path); };
  return row;
}

// Its tokens and its certificate may change, but not where it listens, or whether with TLS.
constexpr ConfigKey<Config> listener_at_restart(ConfigKey<Config> row) {
  row.differs = [](const Config& a, const Config& b) {
    const ApiConfig one = a.server.api.value_or(ApiConfig());
    const ApiConfig other = b.server.api.value_or(ApiConfig());
    return one.listen != other.listen ||
           one.files.certificate.empty() != other.files.certificate.empty();
  };
  return row;
}

constexpr ConfigKey<Config> file_rows[] = {
    special(read_server, "server"),
    listener_at_restart(special(read_api, "api")),
    whole_at_restart<&Config::server, &ServerConfig::cluster>(special(read_cluster, "cluster")),
    special(read_pair, "pair"),
    whole_at_restart<&Config::server, &ServerConfig::dnsmasq>(
        plain_table<dnsmasq_rows, &Config::server, &ServerConfig::dnsmasq>("dnsmasq")),
    whole_at_restart<&Config::ports>(special(read_ports, "port")),
    special(read_options_table, "options"),
    special(read_subnets, "subnet"),
    special(read_hosts, "host"),
    plain_table<observe_rows, &Config::observe>("observe"),
    plain_table<limits_rows, &Config::limits>("limits"),
    plain_table<leasequery_rows>("leasequery"),
    special(read_boot_profiles, "boot"),
    special(read_classes, "class"),
    special(read_consumers, "notify"),
};

}  // namespace

constinit const Keys<Config> file_keys = file_rows;
constinit const Keys<ServerConfig> server_keys = server_rows;
constinit const Keys<ApiConfig> api_keys = api_rows;
constinit const Keys<ApiCredentialFiles> credential_keys = credential_rows;
constinit const Keys<TokenConfig> token_keys = token_rows;
constinit const Keys<ClusterConfig> cluster_keys = cluster_rows;
constinit const Keys<PairConfig> pair_keys = pair_rows;
constinit const Keys<PortSpec> port_keys = port_rows;
constinit const Keys<TapVlan> vlan_keys = vlan_rows;
constinit const Keys<SubnetConfig> subnet_keys = subnet_rows;
constinit const Keys<PoolConfig> pool_keys = pool_rows;
constinit const Keys<Host> host_keys = host_rows;
constinit const Keys<BootProfile> boot_keys = boot_rows;
constinit const Keys<ClientClass> class_keys = class_rows;
constinit const Keys<ClientClass> match_keys = match_rows;
constinit const Keys<NotifyConfig> notify_keys = notify_rows;
constinit const Keys<NotifyConfig> destination_keys = destination_rows;
constinit const std::span<const RetainedSetting> retained_settings = retained_rows;

std::vector<std::string> needs_restart(const Config& running, const Config& wanted) {
  std::vector<std::string> names;
  for (const auto& row : server_rows) {
    if (row.differs != nullptr && row.differs(running.server, wanted.server))
      names.push_back("server." + std::string(row.names.front()));
  }
  for (const auto& row : file_rows) {
    if (row.differs != nullptr && row.differs(running, wanted))
      names.emplace_back(row.names.front());
  }
  return names;
}

}  // namespace leasehold::config
