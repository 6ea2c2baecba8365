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
  for (const Json& node : cluster.at("nodes")) {
    if (cell(node, "withheld-until") == "-") continue;
    fmt::print("\nThe addresses that {} may be serving are withheld until {}.\n",
               cell(node, "node"), cell(node, "withheld-until"));
  }
}

void print_cluster(const Invocation& invocation, const Json& cluster) {
  const std::string asked =
      fmt::format("Cluster {}, as {} sees it", cell(cluster, "name"), cell(cluster, "node"));
  if (invocation.json) {
    print_json(cluster);
  } else if (cluster.value("quorum", false) || cell(cluster, "role") == "alone") {
    fmt::print("{}:\n\n", asked);
    print_nodes(cluster);
  } else {
    fmt::print("{}: no quorum of etcd answers, and `leasectl status` has the cause.\n", asked);
    fmt::print("The last event in its store is {}.\n", cell(cluster, "event"));
    if (cluster.value("in-grace", false))
      fmt::print("It serves reserved hosts and held leases until {}.\n",
                 cell(cluster, "grace-ends"));
  }
}

int status(const Invocation& invocation) {
  const Json cluster = invocation.get("/v1/cluster");
  print_cluster(invocation, cluster);
  return cell(cluster, "active") != "-" ? exit_done : exit_failed;
}

int post(const Invocation& invocation, std::string path) {
  print_cluster(
      invocation,
      invocation.send({.method = "POST", .path = std::move(path), .query = invocation.arguments}));
  return exit_done;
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
  return {
      {"cluster status", "Show each node's role; exit 0 only if one is active", {}, status},
      {"cluster handover",
       "Have a standby take over from this server",
       {{"--to", "NODE", "This standby, in place of the one that is most up to date"}},
       hand_over},
      {"cluster declare-dead",
       "Stop withholding addresses for a node that is off",
       {{"node", "NODE", "A node that `cluster status` lists as dead"},
        {"--forget", "", "Also take it off the list", nullptr, Parameter::Kind::flag}},
       [](const Invocation& invocation) { return post(invocation, "/v1/cluster/declare-dead"); }},
      {"cluster serve-alone",
       "Serve all clients from this node, without etcd",
       {},
       [](const Invocation& invocation) { return post(invocation, "/v1/cluster/serve-alone"); }},
      {"cluster rejoin",
       "Make this node, which serves alone, its cluster's active node",
       {},
       [](const Invocation& invocation) { return post(invocation, "/v1/cluster/rejoin"); }}};
}

}  // namespace leasehold::leasectl
