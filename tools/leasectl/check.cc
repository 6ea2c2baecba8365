#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/config/parse.h"
#include "tools/leasectl/command.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

ParsedConfig parse_file(const std::string& path) {
  try {
    return parse_config(read_config_file(path), path);
  } catch (const Error& error) {
    return {.errors = {error.what()}};
  }
}

void print_summary(const std::string& path, const Config& config) {
  size_t pools = 0;
  for (const SubnetConfig& subnet : config.subnets) pools += subnet.pools.size();
  fmt::print("{} is valid: {}, {}, {}, {}\n", path, counted(config.ports.size(), "port"),
             counted(config.subnets.size(), "subnet"), counted(pools, "pool"),
             counted(config.hosts.size(), "host"));
}

int run(const Invocation& invocation) {
  const std::string& path = invocation.arguments.at("file");
  const ParsedConfig parsed = parse_file(path);
  for (const std::string& error : parsed.errors) complain(error);
  for (const std::string& warning : parsed.warnings) complain("warning: " + warning);
  if (invocation.json) {
    print_json({{"valid", parsed.ok()}, {"errors", parsed.errors}, {"warnings", parsed.warnings}});
  } else if (parsed.ok()) {
    print_summary(path, parsed.config);
  }
  return parsed.ok() ? exit_done : exit_failed;
}

}  // namespace

Command check_command() {
  return {"check",
          "Check a configuration file; needs no server",
          {{"file", "FILE", "The TOML file"}},
          run};
}

}  // namespace leasehold::leasectl
