#include "control/cluster/member.h"

#include <utility>

#include "control/server/change_rejected.h"
#include "control/sys/log.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr auto standby_rest = 100ms;
constexpr auto active_rest = 250ms;
constexpr auto longest_lag = 1s;
constexpr auto info_interval = 1s;
// If the successor has not stood for election by then, any node may.
constexpr auto successor_time = 3s;
constexpr auto longest_handover = 30s;
// A link that flaps should not move the leadership.
constexpr auto longest_unfitness = 3s;
// An etcd that is over its quota keeps sessions alive, and an idle server would never find out.
constexpr auto longest_trouble = 5s;

const NodeInfo* best_standby(const ClusterState& state, const std::string& node) {
  const NodeInfo* best = nullptr;
  for (const NodeInfo& info : state.nodes) {
    if (info.role != Role::standby || (!node.empty() && info.node != node)) continue;
    if (best == nullptr || info.event > best->event) best = &info;
  }
  return best;
}

}  // namespace

Member::Member(config::ClusterConfig config, Store& store, server::LeaseClock& clock,
               std::string data_dir, sys::Warnings& warnings, LeadershipListener& listener)
    : config_(std::move(config)),
      store_(store),
      clock_(clock),
      warnings_(warnings),
      disk_warning_(warnings, "disk"),
      etcd_warning_(warnings, "etcd"),
      listener_(listener),
      client_(access_, 600ms),
      follower_(keys_, access_, store, clock, std::move(data_dir)) {}

void Member::join() {
  session_.open([this] { return follower_.is_stalled() || listener_.is_stalled(); });
  thread_.emplace("cluster", [this] { return step(); }, &wakeup_);
}

void Member::leave() {
  thread_.reset();
  if (leadership_) listener_.on_demoted();
  leadership_.reset();
  session_.close();
  const std::scoped_lock lock(mutex_);
  has_left_ = true;
  changed_.notify_all();
}

std::chrono::microseconds Member::step() {
  bool is_behind = false;
  try {
    const ClusterState state = read(client_.get(KeyRange::under(keys_.state())));
    if (leadership_) {
      lead(state);
    } else {
      is_behind = !stand_by(state);
    }
    publish_info(session_.current());
    report_quorum(session_.current() != 0 ? "" : session_.trouble());
  } catch (const EtcdError& failure) {
    report_quorum(failure.what());
  } catch (const sys::Stopping& interruption) {
    if (leadership_) leadership_->leader_lease.end(interruption.what());
  }
  if (leadership_ && leadership_->leader_lease.time_left() == 0ms) {
    log::warning("this node stops answering: {}", leadership_->leader_lease.reason_for_end());
    on_demoted();
    return 0ms;
  }
  if (is_behind) return 0ms;
  return leadership_ ? active_rest : standby_rest;
}

ClusterState Member::read(const TxnResult& outcome) {
  ClusterState state = keys_.read(outcome.records);
  const std::scoped_lock lock(mutex_);
  view_.state = state;
  changed_.notify_all();
  return state;
}

// False if there is more to catch up on right now.
bool Member::stand_by(const ClusterState& state) {
  const EtcdLeaseId session = session_.current();
  // A write under an old leader lease may still be on its way, so only a new election makes a new
  // one.
  if (state.leader && state.leader->session == session) {
    client_.run({.when = {CreatedAt{keys_.leader(), state.leader->since}},
                 .then = {Erase{{keys_.leader()}}}});
    return false;
  }
  try {
    follower_.check_same_cluster(state);
    if (!follower_.advance(state)) {
      if (view().role != Role::standby || Steady::now() > caught_up_at_ + longest_lag)
        set_role(Role::catching_up);
      return false;
    }
    caught_up_at_ = Steady::now();
    if (disk_warning_.clear()) log::info("the disk has room again");
    // A node that is about to be elected is not ready: there is nobody that it stands by for.
    if (may_campaign(state, session)) {
      campaign(state, session);
    } else if (state.checkpoint && !troubled_since_ && session != 0) {
      set_role(listener_.is_eligible() ? Role::standby : Role::unfit);
    }
  } catch (const DiskFull&) {
    disk_warning_.raise("the disk is full, so this standby falls behind; free some space");
    set_role(Role::unfit);
  }
  return true;
}

bool Member::may_campaign(const ClusterState& state, EtcdLeaseId session) const {
  if (state.leader || session == 0) return false;
  if (state.successor != 0) return state.successor == session;
  const NodeInfo* other = best_standby(state, "");
  return listener_.is_eligible() || other == nullptr || other->session == session;
}

void Member::campaign(const ClusterState& before, EtcdLeaseId session) {
  Txn election{.when = {CreatedAt{keys_.leader(), 0}},
               .then = {Put{keys_.leader(), config_.node, session}, Erase{{keys_.successor()}},
                        Get{KeyRange::under(keys_.state())}}};
  if (before.successor == 0) election.when.emplace_back(CreatedAt{keys_.successor(), 0});
  const TxnResult outcome = client_.run(election);
  if (!outcome.succeeded) return;
  troubled_since_.reset();

  // The head that came with the election is final: no former leader can write any more.
  const ClusterState state = read(outcome);
  set_role(Role::taking_over);
  follower_.check_same_cluster(state);
  while (!follower_.advance(state)) {
  }
  leadership_.emplace(config_, keys_, access_, session_, store_, follower_, state, warnings_);
  log::info("this node takes over cluster {}", config_.name);
  listener_.on_elected(*leadership_);
  fit_at_ = Steady::now();
  set_role(Role::active);
}

void Member::lead(const ClusterState& state) {
  if (!state.leader || state.leader->since != leadership_->leader_lease.leader().since)
    return leadership_->leader_lease.end("its lease in etcd has expired or was revoked");
  std::optional<NodeInfo> successor;
  {
    const std::scoped_lock lock(mutex_);
    successor = std::exchange(successor_, {});
  }
  if (listener_.is_eligible()) fit_at_ = Steady::now();
  const NodeInfo* standby = best_standby(state, "");
  if (!successor && standby != nullptr && Steady::now() > fit_at_ + longest_unfitness) {
    log::warning("this node has no port that is up, or a full disk");
    successor = *standby;
  }
  if (successor) transfer_leadership(*successor);
}

void Member::transfer_leadership(const NodeInfo& successor) {
  log::info("handing over to {}", successor.node);
  const Revision since = leadership_->leader_lease.leader().since;
  listener_.prepare_to_leave();
  on_demoted();
  const std::string name = std::to_string(successor.session);
  client_.run({.when = {CreatedAt{keys_.leader(), since}},
               .then = {Put{keys_.successor(), name, client_.grant(successor_time).id},
                        Erase{{keys_.leader()}}}});
}

void Member::on_demoted() {
  set_role(Role::catching_up);
  listener_.on_demoted();
  leadership_.reset();
  follower_.resume();
  warned_at_ = {};
}

void Member::publish_info(EtcdLeaseId session) {
  const Role role = view().role;
  const NodeInfo info{config_.node,  role,
                      store_.head(), role == Role::active ? clock_.now_ms() : 0,
                      session,       config_.api_url};
  const bool is_urgent = info.role != published_.role || session != published_.session;
  if (session == 0 || info == published_ ||
      (!is_urgent && Steady::now() < published_at_ + info_interval))
    return;
  const std::string text = info.text();
  client_.run({.then = {Put{keys_.info(session), text, session}}});
  published_ = info;
  published_at_ = Steady::now();
}

void Member::set_role(Role role) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(view_.role, role) == role) return;
  if (role == Role::standby) log::info("this node is a standby of cluster {}", config_.name);
  successor_.reset();
  changed_.notify_all();
}

// The cause of an outage may change, but the log gets no more than one every few seconds.
void Member::report_quorum(const std::string& failure) {
  if (failure.empty()) {
    troubled_since_.reset();
    if (etcd_warning_.clear()) log::info("etcd answers again");
    return;
  }
  const Steady::time_point now = Steady::now();
  const bool is_new = !troubled_since_;
  if (is_new) troubled_since_ = now;
  if (leadership_) {
    if (now > *troubled_since_ + longest_trouble) leadership_->leader_lease.end(failure);
    return;
  }
  set_role(Role::no_quorum);
  if (!is_new && now < warned_at_ + longest_trouble) return;
  warned_at_ = now;
  etcd_warning_.raise("no quorum of etcd answers, so this node grants and renews nothing: " +
                      failure);
}

Member::View Member::view() const {
  const std::scoped_lock lock(mutex_);
  View view = view_;
  view.session = session_.current();
  view.event = store_.head();
  if (view.role == Role::active && view.session == 0) view.role = Role::no_quorum;
  return view;
}

std::string Member::hand_over(const std::string& node) {
  std::unique_lock lock(mutex_);
  const ClusterState& state = view_.state;
  if (view_.role != Role::active || !state.leader)
    throw server::ChangeRejected(
        {"this node is no longer the active one; see `leasectl cluster status`"});
  const NodeInfo* standby = best_standby(state, node);
  if (standby == nullptr) {
    throw server::ChangeRejected(
        {fmt::format("no standby{} is ready to take over; see `leasectl cluster status`",
                     node.empty() ? "" : " named " + to_printable(bytes_of(node)))});
  }
  successor_ = *standby;
  wakeup_.signal();
  const Revision since = state.leader->since;
  const auto has_new_leader = [&] {
    const NodeInfo* info = state.leader ? state.node_of(state.leader->session) : nullptr;
    return info != nullptr && info->role == Role::active && state.leader->since != since;
  };
  changed_.wait_for(lock, longest_handover, [&] { return has_left_ || has_new_leader(); });
  if (!has_new_leader())
    throw server::ChangeRejected({"no node has taken over yet; see `leasectl cluster status`"});
  if (state.leader->session == session_.current())
    throw server::ChangeRejected(
        {"the standby did not take over, so this node answers again; see its log"});
  return state.leader->node;
}

}  // namespace leasehold::cluster
