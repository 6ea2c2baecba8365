#include <fmt/core.h>

#include <set>

#include "control/config/readers.h"
#include "control/config/spelling.h"

namespace leasehold {

std::set<std::string_view> profile_names(const Config& config) {
  std::set<std::string_view> profiles{"", disk_profile};
  for (const BootProfile& profile : config.boot_profiles) profiles.insert(profile.name);
  return profiles;
}

void check_names(const Config& config, Diagnostics& diagnostics) {
  const std::set<std::string_view> profiles = profile_names(config);
  std::set<std::string_view> classes;
  for (const ClientClass& each : config.classes) classes.insert(each.name);

  const auto check_profile = [&](const std::string& name, unsigned line) {
    if (profiles.contains(name)) return;
    diagnostics.error(line, "there is no boot profile " + shown(name),
                      "add a [boot.NAME] table for it, or name another");
  };
  for (const Host& host : config.hosts) check_profile(host.boot_name, host.line);
  for (const ClientClass& each : config.classes) check_profile(each.boot_name, each.line);
  for (const SubnetConfig& subnet : config.subnets) {
    check_profile(subnet.boot, subnet.line);
    for (const PoolConfig& pool : subnet.pools) {
      for (const std::string& name : pool.classes) {
        if (classes.contains(name)) continue;
        diagnostics.error(pool.line, "there is no class " + shown(name),
                          "add a [[class]] of that name, or name another");
      }
    }
    if (subnet.proxy && !subnet.pools.empty()) {
      diagnostics.error(subnet.line,
                        fmt::format("subnet {} is a proxy, and has pools", to_string(subnet.cidr)),
                        "remove them: on a proxy subnet another server gives the addresses");
    }
  }
}

}  // namespace leasehold
