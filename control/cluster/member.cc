#include "control/cluster/member.h"

#include <fmt/format.h>

#include <utility>

#include "control/cluster/spool.h"
#include "control/sys/log.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto standby_rest = 100ms;
constexpr auto active_rest = 250ms;
constexpr auto handover_rest = 10ms;
constexpr auto longest_lag = 1s;
constexpr auto clock_interval = 1s;
// The reuse of an address waits for this.
constexpr auto event_interval = 200ms;
// A node that gets this many events between two of its records is in a storm. It then asks etcd
// less often, since each request costs etcd as much as a thousand events do.
constexpr Seq events_of_storm = 4000;
// If the successor has not stood for election by then, any node may.
constexpr auto successor_time = 3s;
// A link that flaps should not move the leadership.
constexpr auto longest_unfitness = 3s;
// An etcd that is over its quota keeps sessions alive, and an idle server would never find out.
constexpr auto longest_trouble = 5s;
// After an outage, the nodes' changes make better events if they are replayed together.
constexpr auto longest_wait_for_spools = 2s;
// The node that has handed over is a standby by then.
constexpr auto time_to_stand_by = 3s;

}  // namespace

Member::Member(config::ClusterConfig config, Store& store, server::LeaseClock& clock,
               std::string data_dir, sys::Warnings& warnings, LeadershipListener& listener)
    : config_(std::move(config)),
      store_(store),
      clock_(clock),
      warnings_(warnings),
      listener_(listener),
      client_(access_, 600ms),
      follower_(keys_, access_, store, clock, std::move(data_dir)) {}

void Member::join() {
  session_.open([this] { return follower_.is_stalled() || listener_.is_stalled(); });
  thread_.emplace("cluster", [this] { return step(); }, &wakeup_);
}

void Member::leave() {
  thread_.reset();
  if (is_promoted_) demote();
  give_up_grace();
  session_.close();
  const std::scoped_lock lock(mutex_);
  has_left_ = true;
  commands_.clear();
  changed_.notify_all();
}

// So that the others withhold nothing for a node that is stopped on purpose. The last one to stop
// keeps its grace, since it may be started again before etcd is.
void Member::give_up_grace() {
  const EtcdLeaseId session = session_.current();
  if (session == 0 || session != caught_up_in_ || may_have_spool_ || troubled_since_ ||
      membership_.is_alone())
    return;
  try {
    const ClusterState state = read(client_.get(KeyRange::under(keys_.state())));
    if (!state.checkpoint) return;
    const auto is_other = [&](const NodeInfo& info) { return info.node != config_.node; };
    if (std::ranges::none_of(state.nodes, is_other)) return save_membership();
    membership_.leave();
    save_membership();
    const MemberRecord record = as_left(membership_.next_record(state, session, clock_.now()));
    client_.run({.then = {Put{keys_.member(record), record.text()}}});
  } catch (const Error& failure) {
    log::warning("the other nodes will hold this one for dead: {}", failure.what());
  }
}

std::chrono::microseconds Member::step() {
  bool is_behind = false;
  bool is_handing_over = false;
  try {
    if (membership_.is_alone() && !is_promoted_) begin_alone();
    run_commands();
    const ClusterState state = read(client_.get(KeyRange::under(keys_.state())));
    if (leadership_) {
      lead(state);
    } else if (membership_.is_alone()) {
      stay_alone(state);
    } else {
      is_behind = !stand_by(state);
    }
    is_handing_over = state.successor != 0 || (state.leader && state.active() == nullptr);
    publish(state, false);
    report_quorum(session_.current() != 0 ? "" : session_.trouble());
  } catch (const EtcdError& failure) {
    report_quorum(failure.what());
  } catch (const sys::Stopping& interruption) {
    if (leadership_) leadership_->leader_lease.end(interruption.what());
  }
  if (leadership_ && leadership_->leader_lease.time_left() == 0ms) {
    log::warning("this node is no longer the active one: {}",
                 leadership_->leader_lease.reason_for_end());
    demote();
    if (troubled_since_) set_role(Role::no_quorum);
    is_behind = true;
  }
  if (!leadership_) follow_grace();
  if (is_behind) return 0ms;
  if (is_handing_over) return handover_rest;
  return leadership_ || is_in_storm() ? active_rest : standby_rest;
}

bool Member::is_in_storm() const { return store_.head() >= published_.event + events_of_storm; }

ClusterState Member::read(const TxnResult& outcome) {
  ClusterState state = keys_.read(outcome.records);
  const std::scoped_lock lock(mutex_);
  view_.state = state;
  changed_.notify_all();
  return state;
}

// False if there is more to do right now.
bool Member::stand_by(const ClusterState& state) {
  const EtcdLeaseId session = session_.current();
  if (session == 0) return true;
  // A write under an old leader lease may still be on its way, so only a new election makes a new
  // one.
  if (state.leader && state.leader->session == session) {
    client_.run({.when = {CreatedAt{keys_.leader(), state.leader->since}},
                 .then = {Erase{{keys_.leader()}}}});
    return false;
  }
  try {
    if (!may_follow(state, session)) return true;
    if (!catch_up(state, session)) {
      if (view().role != Role::standby || Steady::now() > caught_up_at_ + longest_lag)
        set_role(Role::catching_up);
      return false;
    }
    if (disk_warning_.clear()) log::info("the disk has room again");
    // A node that is about to be elected is not ready: there is nobody that it stands by for.
    if (may_campaign(state, session)) {
      campaign(state, session);
    } else if (state.checkpoint && !listener_.is_eligible()) {
      set_role(Role::unfit);
    } else if (state.active() != nullptr) {
      listener_.on_caught_up(
          other_nodes(state, membership_.own().store, clock_.now()).confirmed_by_all);
      set_role(Role::standby);
    }
  } catch (const DiskFull&) {
    disk_warning_.raise("the disk is full, so this standby falls behind; free some space");
    set_role(Role::unfit);
    stop_confirming();
  }
  return true;
}

// If so, the node has left its grace and handed in what it did in that time.
bool Member::may_follow(const ClusterState& state, EtcdLeaseId session) {
  if (state.alone == config_.node) {
    client_.run(
        {.when = {HasValue{keys_.alone(), config_.node}}, .then = {Erase{{keys_.alone()}}}});
    return false;
  }
  if (state.alone.empty() && !state.checkpoint && !is_founder(state, session)) return false;
  unfounded_since_.reset();
  // An etcd that answers reads may still refuse writes.
  if (troubled_since_ || is_in_grace_) publish(state, true);
  troubled_since_.reset();
  end_grace();
  if (!state.alone.empty()) {
    set_role(Role::catching_up);
    role_warning_.raise(fmt::format(
        "{0} serves alone, so this node waits; run `leasectl cluster rejoin` on {0}", state.alone));
    return false;
  }
  role_warning_.clear();
  follower_.check_same_cluster(state);
  deliver_spool(state);
  if (view().role == Role::no_quorum) set_role(Role::catching_up);
  return true;
}

bool Member::catch_up(const ClusterState& state, EtcdLeaseId session) {
  if (!state.checkpoint) return true;
  if (!follower_.is_member_of(state)) listener_.on_other_history();
  if (follower_.is_behind(state)) {
    membership_.forfeit_unless_agreed(state, session);
    save_membership();
  }
  if (!follower_.advance(state)) return false;
  caught_up_at_ = Steady::now();
  caught_up_in_ = session;
  membership_.note_founded();
  membership_.agree(state, session);
  save_membership();
  return true;
}

bool Member::may_campaign(const ClusterState& state, EtcdLeaseId session) const {
  if (state.leader) return false;
  if (state.successor != 0) return state.successor == session;
  if (Steady::now() < grace_ended_at_ + longest_wait_for_spools &&
      awaits_spools(state, clock_.now()))
    return false;
  const NodeInfo* other = best_standby(state);
  return listener_.is_eligible() || other == nullptr || other->session == session;
}

void Member::campaign(const ClusterState& before, EtcdLeaseId session) {
  Txn election{.when = {CreatedAt{keys_.leader(), 0}, CreatedAt{keys_.alone(), 0}},
               .then = {Put{keys_.leader(), config_.node, session}, Erase{{keys_.successor()}},
                        Get{KeyRange::under(keys_.state())}}};
  if (before.successor == 0) election.when.emplace_back(CreatedAt{keys_.successor(), 0});
  const TxnResult outcome = client_.run(election);
  if (!outcome.succeeded) return;

  // The head that came with the election is final: no former leader can write any more.
  const ClusterState state = read(outcome);
  if (state.checkpoint.has_value() != before.checkpoint.has_value()) return;
  set_role(Role::taking_over);
  follower_.check_same_cluster(state);
  deliver_spool(state);
  while (!catch_up(state, session)) {
  }
  take_over(state, !state.checkpoint);
}

void Member::take_over(const ClusterState& state, bool founds) {
  const std::optional<AppliedPosition> position = AppliedPosition::of(store_);
  if (founds && position) {
    may_lack_leases_ |= !membership_.is_alone();
    membership_.part(*position, clock_.now());
    save_membership();
  }
  leadership_.emplace(NodeContext{config_, keys_, access_, session_, store_, clock_, warnings_,
                                  follower_, membership_},
                      state, founds);
  membership_.note_founded();
  save_membership();
  log::info("this node takes over cluster {}", config_.name);
  is_promoted_ = true;
  listener_.on_promoted({.leadership = &*leadership_,
                         .peers = &leadership_->peers,
                         .may_lack_leases = std::exchange(may_lack_leases_, false)});
  fit_at_ = had_standby_at_ = Steady::now();
  caught_up_in_ = state.leader.value().session;
  set_role(Role::active);
}

void Member::lead(const ClusterState& state) {
  LeaderLease& leader_lease = leadership_->leader_lease;
  if (view().role == Role::taking_over) return leader_lease.end("it has failed to take over");
  if (!state.leader || state.leader->since != leader_lease.leader().since)
    return leader_lease.end("its lease in etcd has expired or was revoked");
  if (state.alone == config_.node) {
    leader_lease.run(client_, {.then = {Erase{{keys_.alone()}}}});
  } else if (!state.alone.empty()) {
    return leader_lease.end(state.alone + " serves alone");
  }
  if (are_all_upgraded(state)) leadership_->raise_format();
  leadership_->writer.set_format(state.checkpoint.value().format);
  membership_.agree(state, leader_lease.leader().session);
  save_membership();
  leadership_->writer.set_withheld_until(
      membership_.leases_end(state, leader_lease.leader().session));
  report_nodes(state);

  std::optional<NodeInfo> successor;
  {
    const std::scoped_lock lock(mutex_);
    successor = std::exchange(successor_, {});
  }
  if (listener_.is_eligible()) fit_at_ = Steady::now();
  const NodeInfo* standby = best_standby(state);
  if (!successor && standby != nullptr && Steady::now() > fit_at_ + longest_unfitness) {
    log::warning("this node has no port that is up, or a full disk");
    successor = *standby;
  }
  if (successor) transfer_leadership(*successor);
}

// The successor is named first, so that it looks often by the time that the leader's key goes.
void Member::transfer_leadership(const NodeInfo& successor) {
  log::info("handing over to {}", successor.node);
  const CreatedAt still_leads{keys_.leader(), leadership_->leader_lease.leader().since};
  listener_.prepare_to_leave();
  const std::string name = std::to_string(successor.session);
  try {
    client_.run({.when = {still_leads},
                 .then = {Put{keys_.successor(), name, client_.grant(successor_time).id}}});
  } catch (const EtcdError& failure) {
    log::warning("any node may take over, since etcd did not take the successor: {}",
                 failure.what());
  }
  demote();
  client_.run({.when = {still_leads}, .then = {Erase{{keys_.leader()}}}});
}

void Member::demote() {
  set_role(Role::catching_up);
  if (std::exchange(is_promoted_, false)) listener_.on_demoted();
  leadership_.reset();
  is_spool_delivered_ = false;
  may_have_spool_ |= !erasure_of_spool(store_).documents.empty();
  follower_.resume();
  role_warning_.clear();
  dead_warning_.clear();
  warned_at_ = {};
}

// The record goes with the status, so that it never names a session that has none.
void Member::publish(const ClusterState& state, bool is_forced) {
  const EtcdLeaseId session = session_.current();
  if (session == 0) return;
  const Role role = view().role;
  const bool is_active = role == Role::active;
  const NodeInfo info{.node = config_.node,
                      .role = role,
                      .event = store_.head(),
                      .lease_clock_ms = is_active ? clock_.now_ms() : 0,
                      .session = session,
                      .api_url = config_.api_url,
                      .lease_time = is_active ? listener_.longest_lease_time() : 0,
                      .has_data = !state.checkpoint && follower_.has_data()};
  const bool has_record = caught_up_in_ == session && follower_.is_member_of(state) &&
                          !is_in_grace_ && !membership_.is_alone();
  const MemberRecord record =
      has_record ? membership_.next_record(state, session, clock_.now()) : published_record_;
  const auto since = Steady::now() - published_at_;
  const bool is_due =
      is_forced || info.role != published_.role || session != published_.session ||
      info.has_data != published_.has_data || record.session != published_record_.session ||
      record.leases_end != published_record_.leases_end ||
      (record != published_record_ && since >= (is_in_storm() ? clock_interval : event_interval)) ||
      (info != published_ && since >= clock_interval);
  if (!is_due) return;
  const std::string info_text = info.text();
  const std::string record_text = record.text();
  Txn update{.then = {Put{keys_.info(session), info_text, session}}};
  if (has_record) update.then.emplace_back(Put{keys_.member(record), record_text});
  client_.run(update);
  // Until the next look, the node has no grace to go by.
  if (record.grace_ends != 0 && !membership_.has_grace(clock_.now())) wakeup_.signal();
  published_ = info;
  published_record_ = record;
  published_at_ = Steady::now();
}

// The leader then holds this node for dead, and no longer waits for it before it reuses an address.
void Member::stop_confirming() {
  caught_up_in_ = 0;
  if (published_record_.session == 0) return;
  MemberRecord record = published_record_;
  record.session = 0;
  client_.run({.then = {Put{keys_.member(record), record.text()}}});
  published_record_ = record;
}

void Member::save_membership() {
  {
    const std::scoped_lock lock(mutex_);
    view_.grace_ends = membership_.own().grace_ends;
  }
  std::optional<std::string> text = membership_.unsaved();
  if (!text) return;
  server::WriteBatch batch;
  batch.put(std::string(Membership::key), std::move(*text));
  is_promoted_ ? listener_.submit(std::move(batch)) : follower_.write(std::move(batch));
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
  if (!membership_.is_alone()) set_role(Role::no_quorum);
  if (!is_new && now < warned_at_ + longest_trouble) return;
  warned_at_ = now;
  etcd_warning_.raise("no quorum of etcd answers: " + failure);
}

void Member::report_nodes(const ClusterState& state) {
  if (best_standby(state) != nullptr) {
    had_standby_at_ = Steady::now();
    role_warning_.clear();
  } else if (leadership_ && Steady::now() > had_standby_at_ + time_to_stand_by) {
    role_warning_.raise("no standby is left to take over; see `leasectl cluster status`");
  }
  std::vector<std::string> dead;
  for (const ListedNode& node : listed_nodes(state, clock_.now())) {
    if (node.withheld_until == 0) continue;
    const Role role = node.info != nullptr ? node.info->role : Role::dead;
    if (role == Role::dead || role == Role::unfit) dead.push_back(node.node);
    if (role == Role::standby || role == Role::active)
      dead.push_back("the former store of " + node.node);
  }
  dead_warning_.set(
      dead.empty()
          ? ""
          : fmt::format("addresses are withheld for {}, which may be serving them; if it is off, "
                        "run `leasectl cluster declare-dead NODE`",
                        fmt::join(dead, " and ")));
}

Member::View Member::view() const {
  const std::scoped_lock lock(mutex_);
  View view = view_;
  view.session = session_.current();
  view.event = store_.head();
  if (view.role == Role::active && view.session == 0) view.role = Role::no_quorum;
  if (view.role == Role::alone) {
    view.state = {.nodes = {{config_.node, Role::alone, view.event}},
                  .members = remembered_.members,
                  .alone = config_.node};
    view.state.nodes.front().session = -1;  // no record has that one
  }
  return view;
}

}  // namespace leasehold::cluster
