#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/line_origins.h"
#include "base/seconds.h"
#include "control/config/notify_config.h"
#include "control/http/role.h"
#include "dataplane/ports/port_spec.h"
#include "dataplane/snapshot/client_class.h"
#include "dataplane/snapshot/host.h"
#include "dataplane/snapshot/policy.h"

// A configuration file after parsing and checking. Whatever is here is valid, and every setting
// holds its final value: defaults and what is inherited from an outer table are filled in.

namespace leasehold::config {

// [cluster]. It is each node's own.
struct ClusterConfig {
  std::string name;
  std::string node;
  std::vector<std::string> etcd;  // URLs
  std::string ca_file;
  std::string certificate_file;  // with the key, or neither
  std::string key_file;
  std::string user;  // with the password, or neither
  std::string password_file;
  std::string api_url;  // at which others reach this node's [api]
  Seconds takeover_time = 3;
  Seconds grace = 3600;  // 0 for none
  Seconds founding_wait = 10;
  uint32_t write_behind_rate = 20'000;       // renewals a second; 0 for never
  uint64_t log_bytes = uint64_t{128} << 20;  // log-size

  bool operator==(const ClusterConfig&) const = default;
};

// [pair]: an address of each server, by the share of the pools that it gives out.
struct PairConfig {
  Address even;
  Address odd;

  bool operator==(const PairConfig&) const = default;
};

// What happens to leases that lose their place.
enum class Removal : uint8_t { drain, move, refuse, revoke };

struct ListenAddress {
  Address address;
  uint16_t port = 0;

  bool operator==(const ListenAddress&) const = default;
};

// [[api.token]]
struct TokenConfig {
  std::string name;
  std::string file;
  http::AccessRole role = http::AccessRole::read;

  bool operator==(const TokenConfig&) const = default;
};

// The part of [api] that a running server takes up.
struct ApiCredentialFiles {
  std::vector<TokenConfig> tokens;  // with that of token-file
  std::string certificate;          // with the key, or neither, which is only for loopback
  std::string key;

  bool operator==(const ApiCredentialFiles&) const = default;
};

// [api]: the API over TCP. It is each node's own.
struct ApiConfig {
  ListenAddress listen;
  ApiCredentialFiles files;

  bool operator==(const ApiConfig&) const = default;
};

// [dnsmasq]: files that other programs write and read as if for dnsmasq.
struct DnsmasqConfig {
  std::vector<std::string> hosts_dirs;
  std::vector<std::string> hosts_files;
  std::vector<std::string> opts_dirs;
  std::vector<std::string> opts_files;
  std::string lease_file;

  bool operator==(const DnsmasqConfig&) const = default;
};

struct ServerConfig {
  std::string data_dir = "/var/lib/leasehold";
  std::string socket = "/run/leasehold/api.sock";
  std::string user;  // to become once the ports are open; empty to stay who it is
  unsigned workers = 1;
  bool spin = false;            // poll without ever sleeping
  std::vector<unsigned> cores;  // one for each worker, or none
  std::string log_level = "info";
  bool log_requests = false;
  Removal on_removal = Removal::drain;
  uint64_t journal_bytes = uint64_t{1} << 30;  // journal-size
  Seconds journal_age = 7 * 24 * 3600;
  Buffer duid;  // empty: one is made and stored at the first start
  std::optional<ApiConfig> api;
  std::optional<ClusterConfig> cluster;
  std::optional<PairConfig> pair;
  DnsmasqConfig dnsmasq;

  bool operator==(const ServerConfig&) const = default;
};

// [[subnet.pool]] with `range`, or with `prefix` and `delegated-length`.
struct PoolConfig {
  unsigned line = 0;
  Range range;                   // never holds an IPv4 subnet's network or broadcast address
  uint8_t delegated_length = 0;  // 0 for a pool of addresses
  Seconds lease_time = 600;
  bool known_only = false;
  Probing probing = Probing::while_holders_are_unknown;
  Seconds reclaim_after = 0;
  std::vector<Option> options;  // the pool's own
  std::vector<std::string> classes;
};

struct SubnetConfig {
  unsigned line = 0;
  Prefix cidr;
  std::string link;
  SubnetPolicy policy;
  bool router_advertisements = false;
  bool default_route = false;   // in those advertisements
  std::string boot;             // empty for "default", if there is such a profile
  std::vector<Option> options;  // the subnet's, over those of [options] in its family
  std::vector<PoolConfig> pools;
  std::vector<std::string> tags;      // for the options of [dnsmasq]
  std::vector<Buffer> interface_ids;  // IPv6 only; no two subnets share one
};

struct ObserveConfig {
  Seconds forget_after = 1800;
};

struct FamilyOptions {
  std::vector<Option> v4;
  std::vector<Option> v6;
};

struct Config {
  ServerConfig server;
  std::vector<PortSpec> ports;
  std::vector<SubnetConfig> subnets;  // disjoint, as are all pools
  FamilyOptions options;              // [options], which the subnets have inherited
  ObserveConfig observe;
  RateLimits limits;
  std::vector<Range> may_query;  // [leasequery] allow
  std::vector<Host> hosts;       // no two share a name, a MAC or an address
  std::vector<BootProfile> boot_profiles;
  std::vector<ClientClass> classes;
  std::vector<NotifyConfig> notify;
  LineOrigins origins;  // of each line above
};

}  // namespace leasehold::config
