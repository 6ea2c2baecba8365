#include "control/cluster/roster.h"

#include <fmt/core.h>

#include <map>

namespace leasehold::cluster {
namespace {

// A node's lease clock lags by this much, and by takeover-time if a dying leader told it the time.
constexpr Seconds clock_lag = 2;

Seq confirmed_by(const MemberRecord& record, const Checkpoint& checkpoint) {
  if (record.founding == checkpoint.founding) return record.event;
  const Predecessor& before = checkpoint.predecessor;
  return record.founding == before.founding ? std::min(record.event, before.event) : 0;
}

bool has_live_record(const ClusterState& state, std::string_view node) {
  return std::ranges::any_of(state.members, [&](const MemberRecord& record) {
    return record.node == node && is_live(record, state);
  });
}

}  // namespace

Seconds withheld_until(const MemberRecord& record) {
  return record.grace_ends != 0 ? after(record.leases_end, record.takeover_time + clock_lag) : 0;
}

bool is_live(const MemberRecord& record, const ClusterState& state) {
  return state.node_of(record.session) != nullptr;
}

server::OtherNodes other_nodes(const ClusterState& state, std::string_view own, Seconds now) {
  server::OtherNodes others{.declared_dead_at = state.declared_dead_at};
  for (const MemberRecord& record : state.members) {
    if (record.store == own || withheld_until(record) <= now) continue;
    const Seq event = state.checkpoint ? confirmed_by(record, *state.checkpoint) : record.event;
    others.confirmed_by_all = std::min(others.confirmed_by_all, event);
    if (is_live(record, state)) {
      others.confirmed_by_live = std::min(others.confirmed_by_live, event);
    } else {
      others.dead.insert(
          fmt::format("{}/{}/{}/{}", record.node, record.store, record.session, record.event));
    }
  }
  return others;
}

std::vector<ListedNode> listed_nodes(const ClusterState& state, Seconds now) {
  std::map<std::string, ListedNode> by_name;
  for (const NodeInfo& info : state.nodes)
    by_name.try_emplace(info.node, ListedNode{info.node, &info, info.event});
  for (const MemberRecord& record : state.members) {
    ListedNode& listed = by_name.try_emplace(record.node, ListedNode{record.node}).first->second;
    if (listed.info == nullptr) listed.event = std::max(listed.event, record.event);
    if (!is_live(record, state) && withheld_until(record) > now)
      listed.withheld_until = std::max(listed.withheld_until, withheld_until(record));
  }
  std::vector<ListedNode> listed;
  listed.reserve(by_name.size());
  for (auto& [name, node] : by_name) listed.push_back(std::move(node));
  return listed;
}

const NodeInfo* best_standby(const ClusterState& state, std::string_view node) {
  const NodeInfo* best = nullptr;
  for (const NodeInfo& info : state.nodes) {
    if (info.role != Role::standby || (!node.empty() && info.node != node)) continue;
    if (&info != state.node_named(info.node)) continue;  // it has been restarted since
    if (best == nullptr || info.event > best->event) best = &info;
  }
  return best;
}

bool awaits_spools(const ClusterState& state, Seconds now) {
  return std::ranges::any_of(state.members, [&](const MemberRecord& record) {
    const NodeInfo* info = state.node_named(record.node);
    return record.grace_ends > now && (info == nullptr || info->role == Role::no_quorum);
  });
}

Tidying tidying_of(const ClusterState& state, Seconds now) {
  Tidying tidying;
  for (const NodeInfo& info : state.nodes) {
    if (info.format != first_format || has_live_record(state, info.node)) continue;
    tidying.added.push_back(
        {.node = info.node, .session = info.session, .event = info.event, .format = first_format});
  }
  for (const MemberRecord& record : state.members) {
    if (!is_live(record, state) && withheld_until(record) <= now &&
        has_live_record(state, record.node))
      tidying.dropped.push_back(record);
  }
  return tidying;
}

bool are_all_upgraded(const ClusterState& state) {
  return std::ranges::count(state.nodes, first_format, &NodeInfo::format) == 0 &&
         std::ranges::count(state.members, first_format, &MemberRecord::format) == 0;
}

// A node that was pointed at the wrong etcd also finds it empty, while its cluster goes on
// elsewhere. So those that it remembers must have come here too. Most of them are enough if it has
// not left in good order, as it would have for a move.
std::optional<std::vector<std::string>> awaited_before_founding(
    const ClusterState& state, const FoundingCandidate& candidate) {
  const NodeInfo* own = state.node_of(candidate.session);
  if (own == nullptr) return std::vector<std::string>();
  const auto rank = [](const NodeInfo& info) {
    return std::tuple(info.has_data, info.event, -info.joined);
  };
  const NodeInfo& best = *std::ranges::max_element(state.nodes, {}, rank);
  if (&best != own) return std::vector{best.node};
  if (!own->has_data && !candidate.has_waited) return std::vector<std::string>();

  std::set<std::string> peers;
  for (const MemberRecord& record : candidate.remembered) {
    if (!record.has_left && record.node != own->node) peers.insert(record.node);
  }
  std::vector<std::string> absent;
  std::ranges::copy_if(peers, std::back_inserter(absent),
                       [&](const std::string& node) { return state.node_named(node) == nullptr; });
  const bool are_most_here = 2 * absent.size() <= peers.size();
  if (absent.empty() || (are_most_here && candidate.has_waited && !candidate.has_left))
    return std::nullopt;
  return absent;
}

}  // namespace leasehold::cluster
