#include "control/cluster/membership.h"

#include <nlohmann/json.hpp>

#include "base/json.h"

namespace leasehold::cluster {
namespace {

// Each renewal costs a write to the store, and a grace is this much shorter at worst.
constexpr Seconds renewals_per_grace = 120;

// Events and times change all the while. An old value of theirs errs on the safe side.
bool have_same_standing(const MemberRecord& one, const MemberRecord& other) {
  const auto standing = [](const MemberRecord& record) {
    return std::tuple(record.node, record.store, record.founding, record.session,
                      record.grace_ends != 0, record.has_left);
  };
  return standing(one) == standing(other);
}

}  // namespace

MemberRecord as_left(MemberRecord record) {
  record.grace_ends = record.leases_end = 0;
  record.has_left = true;
  return record;
}

Membership::Membership(const config::ClusterConfig& config, const Store& store)
    : config_(config), store_(store), own_{.node = config.node, .store = random_id()} {
  const std::optional<std::string> document = store.document(key);
  if (!document || !AppliedPosition::of(store)) return;
  const Json json = Json::parse(*document);
  const MemberRecord stored = MemberRecord::parse(json.at("own").dump());
  for (const Json& record : json.at("others"))
    others_.push_back(MemberRecord::parse(record.dump()));
  // A store that was copied or renamed takes over no promise.
  if (stored.node != config.node) return;
  own_ = stored;
  is_alone_ = json.at("alone");
  declared_dead_at_ = json.value("declared-dead", Seconds{0});
  predecessor_ = {json.at("predecessor"), json.at("predecessor-event")};
}

server::OtherNodes Membership::other_nodes(Seconds now) const {
  return cluster::other_nodes({.members = others_}, own_.store, now);
}

MemberRecord Membership::next_record(const ClusterState& state, EtcdLeaseId session,
                                     Seconds now) const {
  MemberRecord record{.node = own_.node,
                      .store = own_.store,
                      .founding = state.checkpoint.value().founding,
                      .session = session,
                      .event = store_.head(),
                      .grace = config_.grace,
                      .takeover_time = config_.takeover_time};
  if (config_.grace == 0) return record;
  const auto before = std::ranges::find(state.members, own_.store, &MemberRecord::store);
  if (before != state.members.end()) {
    record.grace_ends = before->grace_ends;
    record.leases_end = before->leases_end;
  }
  const NodeInfo* active = state.active();
  if (active == nullptr || state.checkpoint->format == first_format) return record;
  const Seconds ends = now + config_.grace;
  if (ends > record.grace_ends + config_.grace / renewals_per_grace) record.grace_ends = ends;
  record.leases_end = std::max(record.leases_end, after(record.grace_ends, active->lease_time));
  return record;
}

const MemberRecord* Membership::live_record(const ClusterState& state, EtcdLeaseId session) const {
  const auto record = std::ranges::find(state.members, own_.store, &MemberRecord::store);
  const bool is_current = record != state.members.end() && record->session == session &&
                          is_live(*record, state) &&
                          record->founding == state.checkpoint.value().founding;
  return is_current ? &*record : nullptr;
}

void Membership::agree(const ClusterState& state, EtcdLeaseId session) {
  const MemberRecord* record = live_record(state, session);
  if (record == nullptr || state.active() == nullptr) return;
  std::vector<MemberRecord> others;
  for (MemberRecord other : state.members) {
    if (!is_live(other, state)) other.session = 0;
    if (other.store != own_.store) others.push_back(std::move(other));
  }
  if (have_same_standing(*record, own_) && record->grace_ends == own_.grace_ends &&
      record->leases_end == own_.leases_end &&
      std::ranges::equal(others, others_, have_same_standing))
    return;
  own_ = *record;
  others_ = std::move(others);
}

void Membership::forfeit_unless_agreed(const ClusterState& state, EtcdLeaseId session) {
  if (live_record(state, session) == nullptr || own_.session != session ||
      own_.founding != state.checkpoint.value().founding)
    own_.grace_ends = 0;
}

Seconds Membership::leases_end(const ClusterState& state, EtcdLeaseId session) const {
  const MemberRecord* record = live_record(state, session);
  return record != nullptr && record->grace_ends != 0 ? record->leases_end : 0;
}

void Membership::leave() { own_ = as_left(own_); }

void Membership::part(const AppliedPosition& position, Seconds now) {
  if (!predecessor_.founding.empty()) return;
  predecessor_ = {position.founding, position.log.event};
  own_.grace_ends = 0;
  for (MemberRecord& other : others_) {
    if (std::exchange(other.session, 0) == 0 || other.grace_ends == 0) continue;
    const Seconds later_by = remaining(other.grace_ends, now + other.grace);
    other.grace_ends += later_by;
    other.leases_end = after(other.leases_end, later_by);
  }
}

void Membership::note_founded() {
  predecessor_ = {};
  is_alone_ = false;
}

bool Membership::declare_dead(std::string_view node, bool forgets, Seconds now) {
  if (std::ranges::count(others_, node, &MemberRecord::node) == 0) return false;
  for (MemberRecord& other : others_) {
    if (other.node != node) continue;
    if (withheld_until(other) > now) declared_dead_at_ = now;
    other = as_left(other);
  }
  if (forgets)
    std::erase_if(others_, [&](const MemberRecord& other) { return other.node == node; });
  return true;
}

std::optional<std::string> Membership::unsaved() const {
  Json others = Json::array();
  for (const MemberRecord& other : others_) others.push_back(Json::parse(other.text()));
  std::string text = Json{{"own", Json::parse(own_.text())},
                          {"others", std::move(others)},
                          {"alone", is_alone_},
                          {"declared-dead", declared_dead_at_},
                          {"predecessor", predecessor_.founding},
                          {"predecessor-event", predecessor_.event}}
                         .dump();
  return store_.document(key) != text ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace leasehold::cluster
