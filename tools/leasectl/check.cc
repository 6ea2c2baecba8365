#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/config/pair.h"
#include "control/config/parse.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

config::ParsedConfig parse_file(const std::string& path) {
  try {
    return config::parse_config(config::read_config_file(path), path);
  } catch (const Error& error) {
    return {.errors = {error.what()}};
  }
}

// How many IPv4 or IPv6 clients of a subnet one server of a pair has addresses for.
uint64_t room_in(const config::SubnetConfig& subnet) {
  uint64_t room = 0;
  for (const config::PoolConfig& pool : subnet.pools) {
    if (pool.delegated_length == 0)
      room = std::min<uint64_t>(room + config::smaller_share(pool), subnet.policy.max_leases);
  }
  return room;
}

// The file tells of no other clients than its hosts, and not which subnet or family they use.
void warn_of_too_many_hosts(const std::string& path, config::ParsedConfig& parsed) {
  std::array<uint64_t, 2> by_family{};
  for (const config::SubnetConfig& subnet : parsed.config.subnets)
    by_family.at(static_cast<size_t>(subnet.cidr.address.family())) += room_in(subnet);
  const auto hosts =
      static_cast<uint64_t>(std::ranges::count_if(parsed.config.hosts, [](const Host& host) {
        return !host.ignored && host.addresses.empty();
      }));
  for (const Family family : {Family::v4, Family::v6}) {
    const uint64_t room = by_family.at(static_cast<size_t>(family));
    if (room == 0 || hosts <= room) continue;
    parsed.warnings.push_back(fmt::format(
        "{}: {} hosts have no reserved address, and one server of the pair has only {} {} "
        "addresses for them; make the pools twice as large as their clients need",
        path, hosts, room, name_of(family)));
  }
}

void print_smallest_share(const config::Config& config) {
  const config::SubnetConfig* smallest = nullptr;
  for (const config::SubnetConfig& subnet : config.subnets) {
    if (room_in(subnet) != 0 && (smallest == nullptr || room_in(subnet) < room_in(*smallest)))
      smallest = &subnet;
  }
  if (smallest == nullptr) return;
  fmt::print("Each server of the pair must hold every client. The least room is in {}: {}.\n",
             to_string(smallest->cidr), counted(room_in(*smallest), "client"));
}

void print_check_summary(const std::string& path, const config::Config& config) {
  size_t pools = 0;
  for (const config::SubnetConfig& subnet : config.subnets) pools += subnet.pools.size();
  fmt::print("{} is valid: {}, {}, {}, {}\n", path, counted(config.ports.size(), "port"),
             counted(config.subnets.size(), "subnet"), counted(pools, "pool"),
             counted(config.hosts.size(), "host"));
  if (config.server.pair) print_smallest_share(config);
}

int run_check(const Invocation& invocation) {
  const std::string& path = invocation.arguments.at("file");
  config::ParsedConfig parsed = parse_file(path);
  if (parsed.ok() && parsed.config.server.pair) warn_of_too_many_hosts(path, parsed);
  for (const std::string& error : parsed.errors) complain(error);
  for (const std::string& warning : parsed.warnings) complain("warning: " + warning);
  if (invocation.json) {
    print_json({{"valid", parsed.ok()}, {"errors", parsed.errors}, {"warnings", parsed.warnings}});
  } else if (parsed.ok()) {
    print_check_summary(path, parsed.config);
  }
  return parsed.ok() ? exit_done : exit_failed;
}

}  // namespace

Command check_command() {
  return {"check",
          "Check a configuration file; needs no server",
          {{"file", "FILE", "The TOML file"}},
          run_check};
}

}  // namespace leasehold::leasectl
