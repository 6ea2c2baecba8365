#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/address.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/outcome.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

std::string subnet_path(const Invocation& invocation) {
  return "/v1/subnets/" + to_string(Prefix::parse(invocation.arguments.at("cidr")).value());
}

Json pools_of(const Json& subnet) {
  const Json pools = subnet.value("pool", Json::array());
  return pools.is_array() ? pools : Json::array({pools});
}

std::string pools_text(const Json& subnet) {
  std::vector<std::string> ranges;
  for (const Json& pool : pools_of(subnet))
    ranges.push_back(cell(pool, pool.contains("range") ? "range" : "prefix"));
  return ranges.empty() ? "-" : fmt::to_string(fmt::join(ranges, " "));
}

int list_subnets(const Invocation& invocation) {
  const Json subnets = invocation.get("/v1/subnets").at("subnets");
  if (invocation.json) {
    print_json(subnets);
    return exit_done;
  }
  TextTable table({{"SUBNET"}, {"LINK"}, {"BOOT"}, {"POOLS"}});
  for (const Json& each : subnets)
    table.add({cell(each, "cidr"), cell(each, "link"), cell(each, "boot"), pools_text(each)});
  table.print();
  return exit_done;
}

Json subnet_settings(const Invocation& invocation) {
  Json subnet = Json::object();
  for (const char* key : {"link", "boot", "lease-time"}) {
    if (invocation.arguments.contains(key)) subnet[key] = invocation.arguments.at(key);
  }
  if (invocation.lists.contains("router"))
    subnet["options"]["routers"] = invocation.lists.at("router");
  if (invocation.lists.contains("pool")) {
    for (const std::string& range : invocation.lists.at("pool"))
      subnet["pool"].push_back({{"range", range}});
  }
  return subnet;
}

// It may be run again, but takes no setting from a subnet that is there.
int add_subnet(const Invocation& invocation) {
  http::HttpRequest request{.method = "PUT",
                            .path = subnet_path(invocation),
                            .query = {{"dry-run", "true"}},
                            .body = to_text(subnet_settings(invocation))};
  if (invocation.send(request).at("changed")) request.headers["if-none-match"] = "*";
  request.query = change_query(invocation);
  return report_change(invocation, invocation.send(request), "Added the subnet");
}

// A pool whose range stays keeps its other settings.
int set_subnet(const Invocation& invocation) {
  Json settings = subnet_settings(invocation);
  if (settings.contains("pool")) {
    const Json before = pools_of(invocation.get(subnet_path(invocation)));
    for (Json& pool : settings["pool"]) {
      const auto same = std::ranges::find_if(
          before, [&](const Json& each) { return each.value("range", Json()) == pool["range"]; });
      if (same != before.end()) pool = *same;
    }
  }
  const Json outcome = invocation.send({.method = "PATCH",
                                        .path = subnet_path(invocation),
                                        .query = change_query(invocation),
                                        .body = to_text(settings)});
  return report_change(invocation, outcome, "Changed the subnet");
}

int remove_subnet(const Invocation& invocation) {
  const Json outcome = invocation.send(
      {.method = "DELETE", .path = subnet_path(invocation), .query = change_query(invocation)});
  return report_change(invocation, outcome, "Removed the subnet");
}

}  // namespace

std::vector<Command> subnet_commands() {
  constexpr auto list_of = Parameter::Kind::list;
  const Parameter cidr{"cidr", "CIDR", "The subnet, such as 10.0.7.0/24", is_valid<Prefix>};
  const std::vector<Parameter> settings = with_change_parameters(
      {cidr,
       {"--pool", "RANGE", "All of its pools, each as FIRST-LAST", nullptr, list_of},
       {"--router", "ADDRESS", "Its routers", is_valid<Address>, list_of},
       {"--link", "NAME", "Its link"},
       {"--boot", "PROFILE", "Its boot profile"},
       {"--lease-time", "DURATION", "How long its leases last"}});
  return {
      {"subnets", "List the subnets", {}, list_subnets},
      {"subnet add", "Add a subnet to the configuration in force", settings, add_subnet},
      {"subnet set", "Change some settings of a subnet", settings, set_subnet},
      {"subnet remove", "Remove a subnet", with_change_parameters({cidr}), remove_subnet},
  };
}

}  // namespace leasehold::leasectl
