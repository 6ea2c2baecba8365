// The Member's part for a node that has no cluster to follow: its grace, serving alone, and an etcd
// that has lost the cluster.

#include <fmt/format.h>

#include <utility>

#include "control/cluster/member.h"
#include "control/cluster/spool.h"
#include "control/sys/log.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;

// An election within etcd is shorter, and is no reason to stop standing by.
constexpr auto longest_hiccup = 5s;
// The founding that has been given the events which it lacked.
constexpr std::string_view handed_in_key = "node/handed-in";

}  // namespace

void Member::follow_grace() {
  if (membership_.is_alone()) return;
  const Seconds now = clock_.now();
  const bool has_grace = membership_.has_grace(now) && !clock_.is_behind();
  const bool has_lost_etcd = troubled_since_ && (session_.current() == 0 ||
                                                 Steady::now() > *troubled_since_ + longest_hiccup);
  if (is_in_grace_ && !has_grace) {
    end_grace();
    set_role(Role::no_quorum);
  }
  if (is_in_grace_ || (!has_lost_etcd && !unfounded_since_)) return;
  if (!has_grace) {
    if (!unfounded_since_)
      role_warning_.raise("this node has no grace left, so it answers nobody until etcd is back");
    return;
  }
  if (follower_.is_stalled() || !listener_.is_eligible()) return;
  const MemberRecord& own = membership_.own();
  is_in_grace_ = is_promoted_ = may_have_spool_ = true;
  is_spool_delivered_ = false;
  try {
    listener_.on_promoted({.grace = ServiceTerms::Grace{own.grace_ends, own.leases_end,
                                                        membership_.other_nodes(now)}});
  } catch (const sys::Stopping&) {
    return;
  }
  log::info("this node's grace lasts for another {} s", own.grace_ends - now);
  grace_warning_.raise(
      "this node is in its grace, and serves only reserved hosts and the leases that it knows");
  const std::scoped_lock lock(mutex_);
  view_.grace_ends = own.grace_ends;
  view_.is_in_grace = true;
}

void Member::end_grace() {
  if (!std::exchange(is_in_grace_, false)) return;
  {
    const std::scoped_lock lock(mutex_);
    view_.is_in_grace = false;
  }
  grace_warning_.clear();
  is_promoted_ = false;
  listener_.on_demoted();
  store_.discard_staged();
  grace_ended_at_ = Steady::now();
}

// If the cluster was founded anew from a store that was behind this one, the difference goes too.
void Member::deliver_spool(const ClusterState& state) {
  const std::optional<Seq> shared = follower_.last_shared_event(state);
  if (shared && store_.document(handed_in_key) != state.checkpoint.value().founding) {
    SpoolWriter(store_).stage_events(store_, *shared);
    follower_.write(
        {.documents = {{std::string(handed_in_key), state.checkpoint.value().founding}}});
    may_have_spool_ = true;
    is_spool_delivered_ = false;
  }
  server::WriteBatch erasure = may_have_spool_ ? erasure_of_spool(store_) : server::WriteBatch();
  if (!erasure.documents.empty()) {
    if (!is_spool_delivered_)
      cluster::deliver_spool(store_, client_, keys_, membership_.own().store);
    is_spool_delivered_ = true;
    follower_.write(std::move(erasure));
  }
  may_have_spool_ = is_spool_delivered_ = false;
  if (!shared || has_only_leases_after(store_, *shared)) return;
  throw Error(fmt::format(
      "cluster {} was founded anew from a store that lacks this node's changes of the "
      "configuration "
      "after event {}. The cluster now has this node's leases. To join, move this node's data-dir "
      "aside, and make those changes again",
      config_.name, *shared));
}

bool Member::is_founder(const ClusterState& state, EtcdLeaseId session) {
  if (!unfounded_since_) unfounded_since_ = Steady::now();
  set_role(Role::catching_up);
  if (state.leader) return false;
  if (state.node_of(session) == nullptr) {
    publish(state, true);
    wakeup_.signal();
  }
  const bool has_waited =
      Steady::now() >= *unfounded_since_ + std::chrono::seconds(config_.founding_wait);
  const auto awaited = awaited_before_founding(
      state, {session, has_waited, membership_.own().has_left, membership_.others()});
  if (awaited && !awaited->empty() && has_waited && follower_.has_data()) {
    role_warning_.raise(fmt::format(
        "etcd has no data of cluster {}, and this node waits for {} before it is founded anew. "
        "Check that this is the right etcd; for a node that is off, run `leasectl cluster "
        "declare-dead NODE`",
        config_.name, fmt::join(*awaited, " and ")));
  }
  return !awaited;
}

void Member::begin_alone() {
  show_remembered();
  is_promoted_ = true;
  listener_.on_promoted({.peers = this, .may_lack_leases = std::exchange(may_lack_leases_, false)});
  set_role(Role::alone);
  role_warning_.raise(
      "this node serves alone; once etcd is back, run `leasectl cluster rejoin` here");
}

// The mark keeps the other nodes from electing one of theirs when etcd comes back.
void Member::stay_alone(const ClusterState& state) {
  if (state.alone.empty()) {
    client_.run(
        {.when = {CreatedAt{keys_.alone(), 0}}, .then = {Put{keys_.alone(), config_.node}}});
  } else if (state.alone != config_.node) {
    role_warning_.raise(fmt::format(
        "both this node and {} serve alone, and may give out the same addresses; stop one of them",
        state.alone));
  }
  if (state.leader && state.leader->session == session_.current()) {
    client_.run({.when = {CreatedAt{keys_.leader(), state.leader->since}},
                 .then = {Erase{{keys_.leader()}}}});
  }
}

void Member::show_remembered() {
  const std::span<const MemberRecord> others = membership_.others();
  const std::scoped_lock lock(mutex_);
  remembered_ = {.members = {others.begin(), others.end()},
                 .declared_dead_at = membership_.declared_dead_at()};
}

Peers::Report Member::read() {
  const std::scoped_lock lock(mutex_);
  return {other_nodes(remembered_, {}, clock_.now())};
}

}  // namespace leasehold::cluster
