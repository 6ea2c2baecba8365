#include "control/cluster/layout.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace leasehold::cluster {
namespace {

using Json = nlohmann::json;

constexpr std::array<std::string_view, 6> role_names{"no-quorum", "catching-up", "unfit",
                                                     "standby",   "taking-over", "active"};

Json json_of(Mark mark) { return {mark.index, mark.bytes, mark.event}; }
Mark mark_in(const Json& json) { return {json.at(0), json.at(1), json.at(2)}; }

// A role of a later release counts as one that cannot take over.
Role role_named(const std::string& name) {
  const auto* found = std::ranges::find(role_names, name);
  return found != role_names.end() ? static_cast<Role>(found - role_names.begin())
                                   : Role::catching_up;
}

Card card_in(const etcd::Record& record) {
  const Json json = Json::parse(record.value);
  return {json.at("node"), role_named(json.at("role")), json.at("event"), json.at("clock"),
          record.lease};
}

Checkpoint checkpoint_in(const etcd::Record& record) {
  const Json json = Json::parse(record.value);
  if (json.at("format") != format_version) {
    throw Error(
        fmt::format("etcd: {} has format {}, and this Leasehold reads format {}; upgrade "
                    "this node",
                    record.key, json["format"].dump(), format_version));
  }
  return {json.at("founding"),
          json.at("stream"),
          json.at("name"),
          json.at("parts"),
          mark_in(json.at("replay-from")),
          mark_in(json.at("taken")),
          {json.at("wall-ms"), json.at("lease-time")}};
}

}  // namespace

std::string Mark::text() const { return json_of(*this).dump(); }

Mark Mark::parse(std::string_view text) { return mark_in(Json::parse(text)); }

std::string Checkpoint::text() const {
  return Json{{"format", format_version},
              {"founding", founding},
              {"stream", stream},
              {"name", name},
              {"parts", parts},
              {"replay-from", json_of(replay_from)},
              {"taken", json_of(taken)},
              {"wall-ms", stamp.wall_ms},
              {"lease-time", stamp.lease_time}}
      .dump();
}

std::string_view to_string(Role role) { return role_names.at(static_cast<size_t>(role)); }

std::string Card::text() const {
  return Json{
      {"node", node}, {"role", to_string(role)}, {"event", event}, {"clock", lease_clock_ms}}
      .dump();
}

const Card* ClusterState::card_of(etcd::LeaseId session) const {
  const auto found = std::ranges::find(cards, session, &Card::session);
  return found != cards.end() ? &*found : nullptr;
}

Layout::Layout(const std::string& cluster_name)
    : name_(cluster_name), root_("/leasehold/clusters/" + cluster_name + "/") {}

std::string Layout::segment(uint64_t index) const {
  return fmt::format("{}log/{:020}", root_, index);
}

std::string Layout::parts(etcd::Revision checkpoint_name) const {
  return fmt::format("{}{:020}/", all_parts(), checkpoint_name);
}

std::string Layout::part(etcd::Revision checkpoint_name, uint64_t number) const {
  return fmt::format("{}{:010}", parts(checkpoint_name), number);
}

ClusterState Layout::read(const std::vector<etcd::Record>& records) const {
  ClusterState state;
  for (const etcd::Record& record : records) {
    try {
      if (record.key == leader()) state.leader = {record.value, record.lease, record.created};
      if (record.key == successor()) state.successor = Json::parse(record.value);
      if (record.key == head()) state.head = Mark::parse(record.value);
      if (record.key == checkpoint()) state.checkpoint = checkpoint_in(record);
      if (record.key.starts_with(cards())) state.cards.push_back(card_in(record));
    } catch (const Json::exception&) {
      throw Error(
          fmt::format("etcd: {} is not as Leasehold writes it; nothing else may write under {}",
                      to_printable(bytes_of(record.key)), root_));
    }
  }
  std::ranges::stable_sort(state.cards, {}, &Card::node);
  return state;
}

std::optional<Position> Position::of(const Store& store) {
  const std::optional<std::string> document = store.document(key);
  if (!document) return std::nullopt;
  const Json json = Json::parse(*document);
  if (json.at("stream") != store.stream()) return std::nullopt;
  return Position{json.at("founding"), mark_in(json.at("mark"))};
}

std::string Position::text(const std::string& stream) const {
  return Json{{"founding", founding}, {"stream", stream}, {"mark", json_of(mark)}}.dump();
}

void Position::stage(Store& store) const {
  store.stage_document(std::string(key), text(store.stream()));
}

bool is_shared(std::string_view document_key) { return !document_key.starts_with("node/"); }

}  // namespace leasehold::cluster
