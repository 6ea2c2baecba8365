#pragma once

#include <condition_variable>

#include "control/cluster/leadership.h"
#include "control/sys/warnings.h"

namespace leasehold::cluster {

// The server, as its cluster drives it. All calls but the last come from the member's thread.
class LeadershipListener {
 public:
  virtual ~LeadershipListener() = default;
  // Returns once it answers clients. Throws Stopping if it is interrupted.
  virtual void on_elected(Leadership& leadership) = 0;
  // Ends what takes a while to end, and goes on answering.
  virtual void prepare_to_leave() = 0;
  // Afterwards it writes no more to the store, and has let go of the leadership.
  virtual void on_demoted() = 0;
  // Whether it has a port to answer on, and room on its disk.
  virtual bool is_eligible() const = 0;
  // Whether a commit has been waiting for the disk for some seconds.
  virtual bool is_stalled() const = 0;
};

// This node's part in its cluster: it follows the log, stands for election, and hands over.
class Member {
 public:
  struct View {
    Role role = Role::catching_up;
    EtcdLeaseId session = 0;
    Seq event = 0;       // the last in its store
    ClusterState state;  // as last seen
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
  // To that standby, or to the one that has come furthest. Returns the name of the node that then
  // answers, or throws ChangeRejected.
  std::string hand_over(const std::string& node);

 private:
  std::chrono::microseconds step();
  bool stand_by(const ClusterState& state);
  bool may_campaign(const ClusterState& state, EtcdLeaseId session) const;
  void campaign(const ClusterState& before, EtcdLeaseId session);
  void lead(const ClusterState& state);
  void transfer_leadership(const NodeInfo& successor);
  void on_demoted();
  void publish_info(EtcdLeaseId session);
  void set_role(Role role);
  void report_quorum(const std::string& failure);
  ClusterState read(const TxnResult& outcome);

  const config::ClusterConfig config_;
  const KeySchema keys_{config_.name};
  const EtcdAccess access_{config_};
  Store& store_;
  server::LeaseClock& clock_;
  sys::Warnings& warnings_;
  sys::Warning disk_warning_;
  sys::Warning etcd_warning_;
  LeadershipListener& listener_;
  Session session_{access_, config_.takeover_time};
  EtcdClient client_;
  LogFollower follower_;
  std::optional<Leadership> leadership_;
  std::optional<std::chrono::steady_clock::time_point> troubled_since_;
  std::chrono::steady_clock::time_point warned_at_;
  NodeInfo published_;
  std::chrono::steady_clock::time_point published_at_;
  std::chrono::steady_clock::time_point fit_at_;
  std::chrono::steady_clock::time_point caught_up_at_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  View view_;
  std::optional<NodeInfo> successor_;
  bool has_left_ = false;

  Wakeup wakeup_;
  std::optional<sys::PeriodicThread> thread_;
};

}  // namespace leasehold::cluster
