#include "control/cluster/member.h"

#include <utility>

#include "control/core/refused.h"
#include "control/log/log.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr auto standby_rest = 100ms;
constexpr auto active_rest = 250ms;
constexpr auto longest_lag = 1s;
constexpr auto card_interval = 1s;
// If the successor has not stood for election by then, any node may.
constexpr auto successor_time = 3s;
constexpr auto longest_handover = 30s;
// A link that flaps should not move the office.
constexpr auto longest_unfitness = 3s;
// An etcd that is over its quota keeps sessions alive, and an idle server would never find out.
constexpr auto longest_trouble = 5s;

const Card* best_standby(const ClusterState& state, const std::string& node) {
  const Card* best = nullptr;
  for (const Card& card : state.cards) {
    if (card.role != Role::standby || (!node.empty() && card.node != node)) continue;
    if (best == nullptr || card.event > best->event) best = &card;
  }
  return best;
}

}  // namespace

Member::Member(ClusterConfig config, Store& store, LeaseClock& clock, std::string data_dir,
               Warnings& warnings, Incumbent& incumbent)
    : config_(std::move(config)),
      store_(store),
      clock_(clock),
      warnings_(warnings),
      incumbent_(incumbent),
      client_(access_, 600ms),
      follower_(layout_, access_, store, clock, std::move(data_dir)) {}

void Member::join() {
  session_.open([this] { return follower_.is_stalled() || incumbent_.is_stalled(); });
  duty_.emplace("cluster", [this] { return step(); }, &bell_);
}

void Member::part() {
  duty_.reset();
  if (office_) incumbent_.leave_office();
  office_.reset();
  session_.close();
  const std::scoped_lock lock(mutex_);
  has_parted_ = true;
  changed_.notify_all();
}

std::chrono::microseconds Member::step() {
  bool is_behind = false;
  try {
    const ClusterState state = read(client_.get(etcd::Keys::under(layout_.state())));
    if (office_) {
      govern(state);
    } else {
      is_behind = !stand_by(state);
    }
    show_card(session_.current());
    report_quorum(session_.current() != 0 ? "" : session_.trouble());
  } catch (const etcd::Failure& failure) {
    report_quorum(failure.what());
  } catch (const Stopping& interruption) {
    if (office_) office_->mandate.end(interruption.what());
  }
  if (office_ && office_->mandate.time_left() == 0ms) {
    log::warning("this node stops answering: {}", office_->mandate.reason_for_end());
    leave_office();
    return 0ms;
  }
  if (is_behind) return 0ms;
  return office_ ? active_rest : standby_rest;
}

ClusterState Member::read(const etcd::Outcome& outcome) {
  ClusterState state = layout_.read(outcome.records);
  const std::scoped_lock lock(mutex_);
  view_.state = state;
  changed_.notify_all();
  return state;
}

// False if there is more to catch up on right now.
bool Member::stand_by(const ClusterState& state) {
  const etcd::LeaseId session = session_.current();
  // A write under an old mandate may still be on its way, so only a new election makes a new one.
  if (state.leader && state.leader->session == session) {
    client_.run({.when = {etcd::CreatedAt{layout_.leader(), state.leader->since}},
                 .then = {etcd::Erase{{layout_.leader()}}}});
    return false;
  }
  try {
    follower_.check_kinship(state);
    if (!follower_.advance(state)) {
      if (view().role != Role::standby || Steady::now() > caught_up_at_ + longest_lag)
        set_role(Role::catching_up);
      return false;
    }
    caught_up_at_ = Steady::now();
    if (warnings_.clear("disk")) log::info("the disk has room again");
    // A node that is about to be elected is not ready: there is nobody that it stands by for.
    if (may_stand(state, session)) {
      stand(state, session);
    } else if (state.checkpoint && !troubled_since_ && session != 0) {
      set_role(incumbent_.is_fit() ? Role::standby : Role::unfit);
    }
  } catch (const DiskFull&) {
    warnings_.raise("disk", "the disk is full, so this standby falls behind; free some space");
    set_role(Role::unfit);
  }
  return true;
}

bool Member::may_stand(const ClusterState& state, etcd::LeaseId session) const {
  if (state.leader || session == 0) return false;
  if (state.successor != 0) return state.successor == session;
  const Card* other = best_standby(state, "");
  return incumbent_.is_fit() || other == nullptr || other->session == session;
}

void Member::stand(const ClusterState& before, etcd::LeaseId session) {
  etcd::Transaction election{
      .when = {etcd::CreatedAt{layout_.leader(), 0}},
      .then = {etcd::Put{layout_.leader(), config_.node, session},
               etcd::Erase{{layout_.successor()}}, etcd::Get{etcd::Keys::under(layout_.state())}}};
  if (before.successor == 0) election.when.emplace_back(etcd::CreatedAt{layout_.successor(), 0});
  const etcd::Outcome outcome = client_.run(election);
  if (!outcome.succeeded) return;
  troubled_since_.reset();

  // The head that came with the election is final: no former leader can write any more.
  const ClusterState state = read(outcome);
  set_role(Role::taking_over);
  follower_.check_kinship(state);
  while (!follower_.advance(state)) {
  }
  office_.emplace(config_, layout_, access_, session_, store_, follower_, state);
  log::info("this node takes over cluster {}", config_.name);
  incumbent_.take_office(*office_);
  fit_at_ = Steady::now();
  set_role(Role::active);
}

void Member::govern(const ClusterState& state) {
  if (!state.leader || state.leader->since != office_->mandate.leader().since)
    return office_->mandate.end("its session has ended");
  std::optional<Card> successor;
  {
    const std::scoped_lock lock(mutex_);
    successor = std::exchange(successor_, {});
  }
  if (incumbent_.is_fit()) fit_at_ = Steady::now();
  const Card* standby = best_standby(state, "");
  if (!successor && standby != nullptr && Steady::now() > fit_at_ + longest_unfitness) {
    log::warning("this node has no port that is up, or a full disk");
    successor = *standby;
  }
  if (successor) pass_office_to(*successor);
}

void Member::pass_office_to(const Card& successor) {
  log::info("handing over to {}", successor.node);
  const etcd::Revision since = office_->mandate.leader().since;
  incumbent_.prepare_to_leave();
  leave_office();
  const std::string name = std::to_string(successor.session);
  client_.run({.when = {etcd::CreatedAt{layout_.leader(), since}},
               .then = {etcd::Put{layout_.successor(), name, client_.grant(successor_time).id},
                        etcd::Erase{{layout_.leader()}}}});
}

void Member::leave_office() {
  set_role(Role::catching_up);
  incumbent_.leave_office();
  office_.reset();
  follower_.resume();
  warned_at_ = {};
}

void Member::show_card(etcd::LeaseId session) {
  const Role role = view().role;
  const Card card{config_.node, role, store_.head(), role == Role::active ? clock_.now_ms() : 0,
                  session};
  const bool is_urgent = card.role != shown_.role || session != shown_.session;
  if (session == 0 || card == shown_ || (!is_urgent && Steady::now() < shown_at_ + card_interval))
    return;
  const std::string text = card.text();
  client_.run({.then = {etcd::Put{layout_.card(session), text, session}}});
  shown_ = card;
  shown_at_ = Steady::now();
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
    if (warnings_.clear("etcd")) log::info("etcd answers again");
    return;
  }
  const Steady::time_point now = Steady::now();
  const bool is_new = !troubled_since_;
  if (is_new) troubled_since_ = now;
  if (office_) {
    if (now > *troubled_since_ + longest_trouble) office_->mandate.end(failure);
    return;
  }
  set_role(Role::no_quorum);
  if (!is_new && now < warned_at_ + longest_trouble) return;
  warned_at_ = now;
  warnings_.raise("etcd",
                  "no quorum of etcd answers, so this node grants and renews nothing: " + failure);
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
    throw Refused({"this node is no longer the active one; see `leasectl cluster status`"});
  const Card* standby = best_standby(state, node);
  if (standby == nullptr) {
    throw Refused({fmt::format("no standby{} is ready to take over; see `leasectl cluster status`",
                               node.empty() ? "" : " named " + to_printable(bytes_of(node)))});
  }
  successor_ = *standby;
  bell_.ring();
  const etcd::Revision since = state.leader->since;
  const auto has_new_leader = [&] {
    const Card* card = state.leader ? state.card_of(state.leader->session) : nullptr;
    return card != nullptr && card->role == Role::active && state.leader->since != since;
  };
  changed_.wait_for(lock, longest_handover, [&] { return has_parted_ || has_new_leader(); });
  if (!has_new_leader())
    throw Refused({"no node has taken over yet; see `leasectl cluster status`"});
  if (state.leader->session == session_.current())
    throw Refused({"the standby did not take over, so this node answers again; see its log"});
  return state.leader->node;
}

}  // namespace leasehold::cluster
