// The Member's part for an operator's commands.

#include <fmt/core.h>

#include "control/cluster/member.h"
#include "control/server/change_rejected.h"
#include "control/sys/log.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_handover = 30s;
// A node that has just handed over, or has just started, catches up within this time.
constexpr auto longest_wait_for_standby = 10s;
constexpr auto longest_wait_for_leader = 5s;

[[noreturn]] void refuse(std::string reason) { throw server::ChangeRejected({std::move(reason)}); }

std::string printable(const std::string& name) { return to_printable(bytes_of(name)); }

// Empty if it is carried out.
std::string refusal_of(const std::function<void()>& command) {
  try {
    command();
    return {};
  } catch (const EtcdError& failure) {
    return fmt::format("no quorum of etcd answers: {}", failure.what());
  } catch (const DiskFull&) {
    return "the store's disk is full; free some space, then try again";
  } catch (const Error& failure) {
    return failure.what();
  }
}

}  // namespace

std::string Member::hand_over(const std::string& node) {
  std::unique_lock lock(mutex_);
  const ClusterState& state = view_.state;
  const auto will_be_ready = [&](const NodeInfo& info) {
    const bool is_on_its_way = info.role == Role::catching_up || info.role == Role::active;
    return is_on_its_way && info.node != config_.node && (node.empty() || info.node == node);
  };
  changed_.wait_for(lock, longest_wait_for_standby, [&] {
    return has_left_ || best_standby(state, node) != nullptr ||
           std::ranges::none_of(state.nodes, will_be_ready);
  });
  if (view_.role != Role::active || !state.leader)
    refuse("this node is no longer the active one; see `leasectl cluster status`");
  const NodeInfo* standby = best_standby(state, node);
  if (standby == nullptr) {
    refuse(fmt::format("no standby{} is ready to take over; see `leasectl cluster status`",
                       node.empty() ? "" : " named " + printable(node)));
  }
  successor_ = *standby;
  wakeup_.signal();
  const Revision since = state.leader->since;
  const auto has_new_leader = [&] {
    return state.active() != nullptr && state.leader->since != since;
  };
  changed_.wait_for(lock, longest_handover, [&] { return has_left_ || has_new_leader(); });
  if (!has_new_leader()) refuse("no node has taken over yet; see `leasectl cluster status`");
  if (state.leader->session == session_.current())
    refuse("the standby did not take over, so this node answers again; see its log");
  return state.leader->node;
}

void Member::declare_dead(const std::string& node, bool forgets) {
  call([this, node, forgets] {
    const std::string unknown =
        fmt::format("no other node is named {}; see `leasectl cluster status`", printable(node));
    if (membership_.is_alone() || unfounded_since_) {
      if (!membership_.declare_dead(node, forgets, clock_.now())) refuse(unknown);
      save_membership();
      return show_remembered();
    }
    const TxnResult outcome = client_.get(KeyRange::under(keys_.state()));
    const ClusterState state = read(outcome);
    const bool is_running = state.node_named(node) != nullptr;
    bool is_known = false;
    for (const MemberRecord& record : state.members) {
      if (record.node != node || is_live(record, state)) continue;
      is_known = true;
      const std::string key = keys_.member(record);
      const std::string text = as_left(record).text();
      Txn declaration{.when = {UnchangedSince{{key}, outcome.revision}},
                      .then = {forgets ? Operation(Erase{{key}}) : Put{key, text}}};
      const std::string now = std::to_string(clock_.now());
      if (withheld_until(record) > clock_.now())
        declaration.then.emplace_back(Put{keys_.declared_dead(), now});
      if (!client_.run(declaration).succeeded) refuse(fmt::format("{} has just come back", node));
    }
    if (state.alone == node && !is_running) client_.run({.then = {Erase{{keys_.alone()}}}});
    if (!is_known) refuse(is_running ? fmt::format("{} is running; stop it first", node) : unknown);
    read(client_.get(KeyRange::under(keys_.state())));
  });
}

void Member::serve_alone() {
  call([this] {
    if (membership_.is_alone()) return;
    const Role role = view().role;
    if (const ClusterState state = view().state; role != Role::active && role != Role::no_quorum) {
      if (!state.alone.empty())
        refuse(fmt::format("{} serves alone already; if it is off, declare it dead first",
                           state.alone));
      if (state.checkpoint) refuse("the cluster has a quorum; run this on the active node");
    }
    if (!follower_.has_data()) refuse("this node's store is empty, so it has nothing to serve");
    const bool was_active = role == Role::active;
    if (was_active) {
      leadership_->leader_lease.run(client_, {.then = {Put{keys_.alone(), config_.node}}});
      listener_.prepare_to_leave();
    }
    end_grace();
    if (leadership_) demote();
    const std::optional<AppliedPosition> position = AppliedPosition::of(store_);
    if (!position) refuse("this node has never joined its cluster; remove [cluster] from its file");
    membership_.part(*position, clock_.now());
    membership_.set_alone(true);
    save_membership();
    may_lack_leases_ = !was_active;
    unfounded_since_.reset();
    begin_alone();
  });
}

// The cluster is founded anew from this store, and the other nodes load it.
void Member::rejoin() {
  call([this] {
    if (!membership_.is_alone()) refuse("this node does not serve alone");
    const auto give_up_at = Steady::now() + longest_wait_for_leader;
    for (;; std::this_thread::sleep_for(100ms)) {
      stay_alone(read(client_.get(KeyRange::under(keys_.state()))));
      const EtcdLeaseId session = session_.current();
      const Txn election{
          .when = {CreatedAt{keys_.leader(), 0}, HasValue{keys_.alone(), config_.node}},
          .then = {Put{keys_.leader(), config_.node, session},
                   Get{KeyRange::under(keys_.state())}}};
      if (const TxnResult outcome = session != 0 ? client_.run(election) : TxnResult();
          outcome.succeeded) {
        listener_.prepare_to_leave();
        demote();
        set_role(Role::taking_over);
        return take_over(read(outcome), true);
      }
      if (Steady::now() > give_up_at)
        refuse("another node is active or serves alone, and does not give way; stop it first");
    }
  });
}

// Only the member's thread may change its role.
void Member::call(std::function<void()> command) {
  std::future<std::string> outcome;
  {
    const std::scoped_lock lock(mutex_);
    if (has_left_) throw sys::Stopping();
    outcome = commands_.emplace_back([command = std::move(command)] { return refusal_of(command); })
                  .get_future();
  }
  wakeup_.signal();
  try {
    if (std::string refusal = outcome.get(); !refusal.empty()) refuse(std::move(refusal));
  } catch (const std::future_error&) {
    throw sys::Stopping();
  }
}

void Member::run_commands() {
  std::unique_lock lock(mutex_);
  std::deque<std::packaged_task<std::string()>> commands = std::exchange(commands_, {});
  lock.unlock();
  for (std::packaged_task<std::string()>& command : commands) command();
}

}  // namespace leasehold::cluster
