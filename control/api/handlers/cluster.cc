#include "control/api/handlers/cluster.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/api/routes.h"
#include "control/cluster/member.h"
#include "control/server/change_rejected.h"

namespace leasehold::api {
namespace {

// What was seen before an outage may no longer hold.
Json active_in(const cluster::Member::View& view) {
  const bool is_known = view.role != cluster::Role::no_quorum && view.state.leader;
  return is_known ? Json(view.state.leader->node) : Json();
}

Json nodes_in(const cluster::Member::View& view) {
  Json nodes = Json::array();
  if (view.role == cluster::Role::no_quorum) return nodes;
  for (const cluster::NodeInfo& info : view.state.nodes) {
    const bool is_own = info.session == view.session;
    const bool leads = view.state.leader && view.state.leader->session == info.session;
    cluster::Role role = is_own ? view.role : info.role;
    if (leads != (role == cluster::Role::active))
      role = leads ? cluster::Role::taking_over : cluster::Role::catching_up;
    nodes.push_back({{"node", info.node},
                     {"role", to_string(role)},
                     {"event", is_own ? view.event : info.event}});
  }
  return nodes;
}

HttpResponse no_cluster() {
  return http::error_response(
      404, "this server is not in a cluster: its configuration has no [cluster]");
}

}  // namespace

Json cluster_json(const cluster::Member& member) {
  const config::ClusterConfig& config = member.config();
  const cluster::Member::View view = member.view();
  return {{"name", config.name},
          {"node", config.node},
          {"role", to_string(view.role)},
          {"quorum", view.role != cluster::Role::no_quorum && view.session != 0},
          {"active", active_in(view)},
          {"event", view.event},
          {"nodes", nodes_in(view)}};
}

HttpResponse not_active(const cluster::Member& member) {
  const config::ClusterConfig& config = member.config();
  const cluster::Member::View view = member.view();
  const Json active = active_in(view);
  if (active.is_null() || view.state.leader->session == view.session) {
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
  const cluster::Member* member = process.cluster();
  return member != nullptr ? json_response(cluster_json(*member)) : no_cluster();
}

HttpResponse hand_over(Process& process, const HttpRequest& request) {
  if (process.cluster() == nullptr) return no_cluster();
  cluster::Member& member = *process.cluster();
  const std::string_view node = request.parameter("to").value_or("");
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
