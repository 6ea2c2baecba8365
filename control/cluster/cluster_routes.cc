#include "control/cluster/cluster_routes.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/cluster/member.h"
#include "control/core/refused.h"

namespace leasehold::cluster {
namespace {

using api::Json;

// What was seen before an outage may no longer hold.
Json active_in(const Member::View& view) {
  const bool is_known = view.role != Role::no_quorum && view.state.leader;
  return is_known ? Json(view.state.leader->node) : Json();
}

Json nodes_in(const Member::View& view) {
  Json nodes = Json::array();
  if (view.role == Role::no_quorum) return nodes;
  for (const Card& card : view.state.cards) {
    const bool is_own = card.session == view.session;
    const bool leads = view.state.leader && view.state.leader->session == card.session;
    Role role = is_own ? view.role : card.role;
    if (leads != (role == Role::active)) role = leads ? Role::taking_over : Role::catching_up;
    nodes.push_back({{"node", card.node},
                     {"role", to_string(role)},
                     {"event", is_own ? view.event : card.event}});
  }
  return nodes;
}

api::Response no_cluster() {
  return api::error_response(404, "this server serves alone; its file has no [cluster]");
}

api::Response hand_over(Member& member, std::string_view node) {
  if (member.view().role != Role::active) return not_active(member);
  if (node == member.config().node)
    return api::error_response(409, fmt::format("{} is the active server already", node));
  try {
    return api::json_response({{"active", member.hand_over(std::string(node))}});
  } catch (const Refused& refusal) {
    return api::error_response(409, refusal.what());
  }
}

}  // namespace

Json status_json(const Member& member) {
  const ClusterConfig& config = member.config();
  const Member::View view = member.view();
  return {
      {"name", config.name},          {"node", config.node},
      {"role", to_string(view.role)}, {"quorum", view.role != Role::no_quorum && view.session != 0},
      {"active", active_in(view)},    {"event", view.event},
      {"nodes", nodes_in(view)}};
}

api::Response not_active(const Member& member) {
  const ClusterConfig& config = member.config();
  const Member::View view = member.view();
  const Json active = active_in(view);
  if (active.is_null() || view.state.leader->session == view.session) {
    return api::error_response(
        503, fmt::format("cluster {} has no active server that {} knows of; see `leasectl cluster "
                         "status`, and try again",
                         config.name, config.node));
  }
  const std::string advice = fmt::format("{} is a standby; send this to the active server, {}",
                                         config.node, view.state.leader->node);
  return api::json_response({{"error", advice}, {"active", active}}, 409);
}

void add_cluster_routes(api::Router& router, Member* member) {
  router.add("GET", "/v1/cluster", [member](const api::Request& request) {
    request.allow_only({});
    return member != nullptr ? api::json_response(status_json(*member)) : no_cluster();
  });
  router.add("POST", "/v1/cluster/handover", [member](const api::Request& request) {
    request.allow_only({"to"});
    return member != nullptr ? hand_over(*member, request.parameter("to").value_or(""))
                             : no_cluster();
  });
}

}  // namespace leasehold::cluster
