#include "control/cluster/key_schema.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <random>

#include "base/json.h"

namespace leasehold::cluster {
namespace {

constexpr auto role_names = std::to_array<std::string_view>(
    {"no-quorum", "catching-up", "unfit", "standby", "taking-over", "active", "alone", "dead"});

Json json_of(LogPosition log) { return {log.index, log.bytes, log.event}; }
LogPosition log_position_in(const Json& json) { return {json.at(0), json.at(1), json.at(2)}; }

// A role of a later release counts as one that cannot take over.
Role role_named(const std::string& name) {
  const auto* found = std::ranges::find(role_names, name);
  return found != role_names.end() ? static_cast<Role>(found - role_names.begin())
                                   : Role::catching_up;
}

NodeInfo node_info_in(const KeyValue& record) {
  const Json json = Json::parse(record.value);
  return {json.at("node"),
          role_named(json.at("role")),
          json.at("event"),
          json.at("clock"),
          record.lease,
          json.value("api-url", ""),
          json.value("lease-time", Seconds{0}),
          json.value("has-data", false),
          json.value("format", first_format),
          record.created};
}

Checkpoint checkpoint_in(const KeyValue& record) {
  const Json json = Json::parse(record.value);
  if (json.at("format") != format_version && json["format"] != first_format) {
    throw Error(
        fmt::format("etcd: {} has format {}, and this Leasehold reads format {}; upgrade "
                    "this node",
                    record.key, json["format"].dump(), format_version));
  }
  return {json.at("founding"),
          json.at("stream"),
          json.at("name"),
          json.at("parts"),
          log_position_in(json.at("replay-from")),
          log_position_in(json.at("taken")),
          {json.at("wall-ms"), json.at("lease-time")},
          json["format"],
          {json.value("predecessor", ""), json.value("predecessor-event", Seq{0})}};
}

}  // namespace

std::string random_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

std::string LogPosition::text() const { return json_of(*this).dump(); }

LogPosition LogPosition::parse(std::string_view text) { return log_position_in(Json::parse(text)); }

std::string Checkpoint::text() const {
  return Json{{"format", format},
              {"founding", founding},
              {"stream", stream},
              {"name", name},
              {"parts", parts},
              {"replay-from", json_of(replay_from)},
              {"taken", json_of(taken)},
              {"wall-ms", stamp.wall_ms},
              {"lease-time", stamp.lease_time},
              {"predecessor", predecessor.founding},
              {"predecessor-event", predecessor.event}}
      .dump();
}

std::string_view to_string(Role role) { return role_names.at(static_cast<size_t>(role)); }

std::string NodeInfo::text() const {
  return Json{{"node", node},         {"role", to_string(role)},
              {"event", event},       {"clock", lease_clock_ms},
              {"api-url", api_url},   {"lease-time", lease_time},
              {"has-data", has_data}, {"format", format}}
      .dump();
}

std::string MemberRecord::text() const {
  return Json{{"node", node},
              {"store", store},
              {"founding", founding},
              {"session", session},
              {"event", event},
              {"grace", grace},
              {"takeover-time", takeover_time},
              {"grace-ends", grace_ends},
              {"leases-end", leases_end},
              {"left", has_left},
              {"format", format}}
      .dump();
}

MemberRecord MemberRecord::parse(std::string_view text) {
  const Json json = Json::parse(text);
  return {json.at("node"),       json.at("store"), json.at("founding"),      json.at("session"),
          json.at("event"),      json.at("grace"), json.at("takeover-time"), json.at("grace-ends"),
          json.at("leases-end"), json.at("left"),  json.at("format")};
}

const NodeInfo* ClusterState::node_of(EtcdLeaseId session) const {
  const auto found = std::ranges::find(nodes, session, &NodeInfo::session);
  return found != nodes.end() ? &*found : nullptr;
}

const NodeInfo* ClusterState::node_named(std::string_view name) const {
  const auto found = std::ranges::find(nodes, name, &NodeInfo::node);
  return found != nodes.end() ? &*found : nullptr;
}

const NodeInfo* ClusterState::active() const {
  const NodeInfo* info = leader ? node_of(leader->session) : nullptr;
  return info != nullptr && info->role == Role::active ? info : nullptr;
}

KeySchema::KeySchema(const std::string& cluster_name)
    : name_(cluster_name), root_("/leasehold/clusters/" + cluster_name + "/") {}

std::string KeySchema::segment(uint64_t index) const {
  return fmt::format("{}{:020}", log(), index);
}

std::string KeySchema::parts(Revision checkpoint_name) const {
  return fmt::format("{}{:020}/", all_parts(), checkpoint_name);
}

std::string KeySchema::part(Revision checkpoint_name, uint64_t number) const {
  return fmt::format("{}{:010}", parts(checkpoint_name), number);
}

ClusterState KeySchema::read(const std::vector<KeyValue>& records) const {
  ClusterState state;
  for (const KeyValue& record : records) {
    try {
      if (record.key == leader()) state.leader = {record.value, record.lease, record.created};
      if (record.key == successor()) state.successor = Json::parse(record.value);
      if (record.key == head()) state.head = LogPosition::parse(record.value);
      if (record.key == checkpoint()) state.checkpoint = checkpoint_in(record);
      if (record.key.starts_with(nodes())) state.nodes.push_back(node_info_in(record));
      if (record.key.starts_with(members()))
        state.members.push_back(MemberRecord::parse(record.value));
      if (record.key == alone()) state.alone = record.value;
      if (record.key == declared_dead()) state.declared_dead_at = Json::parse(record.value);
    } catch (const Json::exception&) {
      throw Error(
          fmt::format("etcd: {} is not as Leasehold writes it; nothing else may write under {}",
                      to_printable(bytes_of(record.key)), root_));
    }
  }
  std::ranges::sort(state.nodes, {},
                    [](const NodeInfo& info) { return std::pair(info.node, -info.joined); });
  return state;
}

std::optional<AppliedPosition> AppliedPosition::of(const Store& store) {
  const std::optional<std::string> document = store.document(key);
  if (!document) return std::nullopt;
  const Json json = Json::parse(*document);
  if (json.at("stream") != store.stream()) return std::nullopt;
  return AppliedPosition{json.at("founding"), log_position_in(json.at("mark"))};
}

std::string AppliedPosition::text(const std::string& stream) const {
  return Json{{"founding", founding}, {"stream", stream}, {"mark", json_of(log)}}.dump();
}

void AppliedPosition::stage(Store& store) const {
  store.stage_document(std::string(key), text(store.stream()));
}

bool is_shared(std::string_view document_key) { return !document_key.starts_with("node/"); }

}  // namespace leasehold::cluster
