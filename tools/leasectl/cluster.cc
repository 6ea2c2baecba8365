#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/leasectl/commands.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

void print_nodes(const Json& cluster) {
  TextTable table({{"NODE"}, {"ROLE"}, {"LAST EVENT", TextTable::Align::right}});
  for (const Json& node : cluster.at("nodes"))
    table.add({cell(node, "node"), cell(node, "role"), cell(node, "event")});
  table.print();
}

int status(const Invocation& invocation) {
  const Json cluster = invocation.get("/v1/cluster");
  const std::string asked =
      fmt::format("Cluster {}, as {} sees it", cell(cluster, "name"), cell(cluster, "node"));
  if (invocation.json) {
    print_json(cluster);
  } else if (cluster.value("quorum", false)) {
    fmt::print("{}:\n\n", asked);
    print_nodes(cluster);
  } else {
    fmt::print("{}: no quorum of etcd answers, and `leasectl status` has the cause.\n", asked);
    fmt::print("The last event in its store is {}.\n", cell(cluster, "event"));
  }
  return cell(cluster, "active") != "-" ? exit_done : exit_failed;
}

int hand_over(const Invocation& invocation) {
  const Json outcome = invocation.send(
      {.method = "POST", .path = "/v1/cluster/handover", .query = invocation.arguments});
  if (invocation.json) {
    print_json(outcome);
  } else {
    fmt::print("{} is now the active server.\n", cell(outcome, "active"));
  }
  return exit_done;
}

}  // namespace

std::vector<Command> cluster_commands() {
  return {{"cluster status", "Show each node's role; exit 0 only if one is active", {}, status},
          {"cluster handover",
           "Have a standby take over from this server",
           {{"--to", "NODE", "This standby, in place of the one that is most up to date"}},
           hand_over}};
}

}  // namespace leasehold::leasectl
