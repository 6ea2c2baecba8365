#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/address.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

bool is_leasable(std::string_view text) {
  const auto prefix = Prefix::parse(text);
  return is_valid<Address>(text) || (prefix && !prefix->address.is_v4());
}

void print_released(const Json& outcome) {
  const Json& leases = outcome.at("leases");
  const Json& observed = outcome.at("observed");
  if (leases.empty() && observed.empty()) return fmt::print("Nothing to release.\n");
  TextTable table({{"ADDRESS"}, {"MAC"}, {"STATE"}, {"HOST"}});
  size_t quarantines = 0;
  for (const Json& lease : leases) {
    table.add({leased_text(lease), cell(lease, "mac"), cell(lease, "state"), cell(lease, "host")});
    if (lease.at("state") == "declined") ++quarantines;
  }
  for (const Json& each : observed)
    table.add({cell(each, "address"), cell(each, "mac"), "observed", "-"});
  table.print();
  fmt::print("{} {}, {} and {}.\n", outcome.at("dry-run") == true ? "Would release" : "Released",
             counted(leases.size() - quarantines, "lease"), counted(quarantines, "quarantine"),
             counted(observed.size(), "observation"));
}

int release(const Invocation& invocation) {
  const http::Fields& arguments = invocation.arguments;
  if (arguments.size() - arguments.count("dry-run") != 1)
    return wrong_usage("release takes exactly one of ADDRESS, --mac and --host");
  const Json outcome =
      invocation.send({.method = "POST", .path = "/v1/release", .query = arguments});
  invocation.json ? print_json(outcome) : print_released(outcome);
  return exit_done;
}

}  // namespace

std::vector<Command> release_commands() {
  constexpr auto optional = Parameter::Kind::optional_value;
  return {
      {"release",
       "End leases, quarantines and observations",
       {{"address", "ADDRESS", "This address or delegated prefix", is_leasable, optional},
        {"--mac", "MAC", "All of this machine's", is_valid<Mac>},
        {"--host", "NAME", "All of this host's, on each of its MACs", is_name},
        {"--dry-run", "", "Only list what would end", nullptr, Parameter::Kind::flag}},
       release},
  };
}

}  // namespace leasehold::leasectl
