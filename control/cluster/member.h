#pragma once

#include <condition_variable>
#include <deque>
#include <future>

#include "control/cluster/leadership.h"
#include "control/cluster/listener.h"
#include "control/cluster/membership.h"
#include "control/sys/warnings.h"

namespace leasehold::cluster {

// This node's part in its cluster: it follows the log, stands for election, hands over, and serves
// in its grace while it can do none of that.
class Member final : private Peers {
 public:
  struct View {
    Role role = Role::catching_up;
    EtcdLeaseId session = 0;
    Seq event = 0;           // the last in its store
    ClusterState state;      // as last seen; alone, just the records that it remembers
    Seconds grace_ends = 0;  // as agreed; 0 if it has none
    bool is_in_grace = false;
  };

  // Reads the files that `config` names, and does no more until join().
  Member(config::ClusterConfig config, Store& store, server::LeaseClock& clock,
         std::string data_dir, sys::Warnings& warnings, LeadershipListener& listener);

  void join();
  // Steps down, and lets a standby take over at once.
  void leave();

  // The rest is for any thread.
  const config::ClusterConfig& config() const { return config_; }
  View view() const;

  // An operator's commands, which throw ChangeRejected. The first hands over to that standby, or to
  // the one that has come furthest, and returns the name of the node that then answers.
  std::string hand_over(const std::string& node);
  void declare_dead(const std::string& node, bool forgets);
  void serve_alone();
  void rejoin();

 private:
  using Steady = std::chrono::steady_clock;

  // In member.cc: the steps of a node that has etcd.
  std::chrono::microseconds step();
  bool is_in_storm() const;
  ClusterState read(const TxnResult& outcome);
  bool stand_by(const ClusterState& state);
  bool may_follow(const ClusterState& state, EtcdLeaseId session);
  bool catch_up(const ClusterState& state, EtcdLeaseId session);
  bool may_campaign(const ClusterState& state, EtcdLeaseId session) const;
  void campaign(const ClusterState& before, EtcdLeaseId session);
  void take_over(const ClusterState& state, bool founds);
  void lead(const ClusterState& state);
  void transfer_leadership(const NodeInfo& successor);
  void demote();
  void publish(const ClusterState& state, bool is_forced);
  void stop_confirming();
  void save_membership();
  void give_up_grace();
  void set_role(Role role);
  void report_quorum(const std::string& failure);
  void report_nodes(const ClusterState& state);

  // In member_without_quorum.cc.
  void follow_grace();
  void end_grace();
  void deliver_spool(const ClusterState& state);
  bool is_founder(const ClusterState& state, EtcdLeaseId session);
  void begin_alone();
  void stay_alone(const ClusterState& state);
  void show_remembered();
  Report read() override;

  // In member_commands.cc.
  void call(std::function<void()> command);
  void run_commands();

  const config::ClusterConfig config_;
  const KeySchema keys_{config_.name};
  const EtcdAccess access_{config_};
  Store& store_;
  server::LeaseClock& clock_;
  sys::Warnings& warnings_;
  sys::Warning disk_warning_{warnings_, "disk"};
  sys::Warning etcd_warning_{warnings_, "etcd"};
  sys::Warning role_warning_{warnings_, "cluster"};
  sys::Warning grace_warning_{warnings_, "grace"};
  sys::Warning dead_warning_{warnings_, "nodes"};
  LeadershipListener& listener_;
  Session session_{access_, config_.takeover_time};
  EtcdClient client_;
  LogFollower follower_;
  Membership membership_{config_, store_};
  std::optional<Leadership> leadership_;
  bool is_promoted_ = false;  // as the leader, alone or in its grace
  bool is_in_grace_ = false;
  bool may_have_spool_ = true;
  bool is_spool_delivered_ = false;  // and not erased, since the disk is full
  bool may_lack_leases_ = false;
  EtcdLeaseId caught_up_in_ = 0;  // the last session in which it had delivered and caught up
  std::optional<Steady::time_point> troubled_since_;
  std::optional<Steady::time_point> unfounded_since_;
  Steady::time_point warned_at_;
  NodeInfo published_;
  MemberRecord published_record_;
  Steady::time_point published_at_;
  Steady::time_point fit_at_;
  Steady::time_point caught_up_at_;
  Steady::time_point grace_ended_at_;
  Steady::time_point had_standby_at_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  View view_;
  ClusterState remembered_;  // while it serves alone
  std::optional<NodeInfo> successor_;
  std::deque<std::packaged_task<std::string()>> commands_;  // each returns its refusal
  bool has_left_ = false;

  Wakeup wakeup_;
  std::optional<sys::PeriodicThread> thread_;
};

}  // namespace leasehold::cluster
