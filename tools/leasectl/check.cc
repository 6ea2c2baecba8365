#include <fmt/core.h>

#include <nlohmann/json.hpp>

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

void print_check_summary(const std::string& path, const config::Config& config) {
  size_t pools = 0;
  for (const config::SubnetConfig& subnet : config.subnets) pools += subnet.pools.size();
  fmt::print("{} is valid: {}, {}, {}, {}\n", path, counted(config.ports.size(), "port"),
             counted(config.subnets.size(), "subnet"), counted(pools, "pool"),
             counted(config.hosts.size(), "host"));
}

int run_check(const Invocation& invocation) {
  const std::string& path = invocation.arguments.at("file");
  const config::ParsedConfig parsed = parse_file(path);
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
