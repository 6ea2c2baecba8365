#include "control/api/handlers/cluster.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/cluster/member.h"
#include "control/server/change_rejected.h"

namespace leasehold::api {
namespace {

// What was seen before an outage may no longer hold.
Json active_in(const cluster::Member::View& view) {
  if (view.role == cluster::Role::no_quorum) return {};
  if (view.state.leader) return view.state.leader->node;
  return view.state.node_named(view.state.alone) != nullptr ? Json(view.state.alone) : Json();
}

Json time_or_null(Seconds time, const Clock& clock) {
  return time != 0 ? lease_time_json(time, clock.skew()) : Json();
}

cluster::Role role_of(const cluster::NodeInfo& info, const cluster::Member::View& view) {
  const bool leads = view.state.leader && view.state.leader->session == info.session;
  const cluster::Role role = info.session == view.session ? view.role : info.role;
  if (leads == (role == cluster::Role::active)) return role;
  return leads ? cluster::Role::taking_over : cluster::Role::catching_up;
}

Json nodes_in(const cluster::Member::View& view, const Clock& clock) {
  Json nodes = Json::array();
  if (view.role == cluster::Role::no_quorum) return nodes;
  for (const auto& [name, info, event, withheld_until] : listed_nodes(view.state, clock.now())) {
    nodes.push_back(
        {{"node", name},
         {"role", to_string(info != nullptr ? role_of(*info, view) : cluster::Role::dead)},
         {"event", info != nullptr && info->session == view.session ? view.event : event},
         {"withheld-until", time_or_null(withheld_until, clock)}});
  }
  return nodes;
}

HttpResponse no_cluster() {
  return http::error_response(
      404, "this server is not in a cluster: its configuration has no [cluster]");
}

template <class Command>
HttpResponse command(Process& process, Command run) {
  cluster::Member* member = process.cluster();
  if (member == nullptr) return no_cluster();
  run(*member);
  return json_response(cluster_json(*member, process.clock()));
}

}  // namespace

Json cluster_json(const cluster::Member& member, const Clock& clock) {
  const config::ClusterConfig& config = member.config();
  const cluster::Member::View view = member.view();
  return {{"name", config.name},
          {"node", config.node},
          {"role", to_string(view.role)},
          {"quorum", view.role != cluster::Role::no_quorum && view.session != 0},
          {"active", active_in(view)},
          {"event", view.event},
          {"in-grace", view.is_in_grace},
          {"grace-ends", time_or_null(view.grace_ends, clock)},
          {"nodes", nodes_in(view, clock)}};
}

HttpResponse not_active(const cluster::Member& member) {
  const config::ClusterConfig& config = member.config();
  const cluster::Member::View view = member.view();
  const Json active = active_in(view);
  if (active.is_null() || !view.state.leader || view.state.leader->session == view.session) {
    return http::error_response(
        503, fmt::format("cluster {} has no active server that {} knows of; see `leasectl cluster "
                         "status`, and try again",
                         config.name, config.node));
  }
  const std::string advice = fmt::format("{} is a standby; send this to the active server, {}",
                                         config.node, view.state.leader->node);
  const cluster::NodeInfo* info = view.state.node_of(view.state.leader->session);
  const Json url = info != nullptr && !info->api_url.empty() ? Json(info->api_url) : Json();
  return json_response({{"error", advice}, {"active", active}, {"active-url", url}}, 409);
}

HttpResponse get_cluster(Process& process, const HttpRequest& /*request*/) {
  return command(process, [](const cluster::Member&) {});
}

HttpResponse declare_dead(Process& process, const HttpRequest& request) {
  const std::string node(request.parameter("node").value_or(""));
  if (node.empty()) return http::error_response(400, "name the node, with node=NAME");
  const bool forgets = is_set(request, "forget");
  return command(process, [&](cluster::Member& member) { member.declare_dead(node, forgets); });
}

HttpResponse serve_alone(Process& process, const HttpRequest& /*request*/) {
  return command(process, [](cluster::Member& member) { member.serve_alone(); });
}

HttpResponse rejoin(Process& process, const HttpRequest& /*request*/) {
  return command(process, [](cluster::Member& member) { member.rejoin(); });
}

HttpResponse hand_over(Process& process, const HttpRequest& request) {
  if (process.cluster() == nullptr) return no_cluster();
  cluster::Member& member = *process.cluster();
  const std::string_view node = request.parameter("to").value_or("");
  if (member.view().role == cluster::Role::alone)
    return http::error_response(409, "this node serves alone; run `leasectl cluster rejoin` first");
  if (member.view().role != cluster::Role::active) return not_active(member);
  if (node == member.config().node)
    return http::error_response(409, fmt::format("{} is the active server already", node));
  try {
    return json_response({{"active", member.hand_over(std::string(node))}});
  } catch (const server::ChangeRejected& refusal) {
    return http::error_response(409, refusal.what());
  }
}

}  // namespace leasehold::api
