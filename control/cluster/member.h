#pragma once

#include <condition_variable>

#include "control/cluster/office.h"
#include "control/log/warnings.h"

namespace leasehold::cluster {

// The server, as its cluster drives it. All calls but the last come from the member's thread.
class Incumbent {
 public:
  virtual ~Incumbent() = default;
  // Returns once it answers clients. Throws Stopping if it is interrupted.
  virtual void take_office(Office& office) = 0;
  // Ends what takes a while to end, and goes on answering.
  virtual void prepare_to_leave() = 0;
  // Afterwards it writes no more to the store, and has let go of the office.
  virtual void leave_office() = 0;
  // Whether it has a port to answer on, and room on its disk.
  virtual bool is_fit() const = 0;
  // Whether a commit has been waiting for the disk for some seconds.
  virtual bool is_stalled() const = 0;
};

// This node's part in its cluster: it follows the log, stands for election, and hands over.
class Member {
 public:
  struct View {
    Role role = Role::catching_up;
    etcd::LeaseId session = 0;
    Seq event = 0;       // the last in its store
    ClusterState state;  // as last seen
  };

  // Reads the files that `config` names, and does no more until join().
  Member(ClusterConfig config, Store& store, LeaseClock& clock, std::string data_dir,
         Warnings& warnings, Incumbent& incumbent);

  void join();
  // Leaves office, and lets a standby take over at once.
  void part();

  // The rest is for any thread.
  const ClusterConfig& config() const { return config_; }
  View view() const;
  // To that standby, or to the one that has come furthest. Returns the name of the node that then
  // answers, or throws Refused.
  std::string hand_over(const std::string& node);

 private:
  std::chrono::microseconds step();
  bool stand_by(const ClusterState& state);
  bool may_stand(const ClusterState& state, etcd::LeaseId session) const;
  void stand(const ClusterState& before, etcd::LeaseId session);
  void govern(const ClusterState& state);
  void pass_office_to(const Card& successor);
  void leave_office();
  void show_card(etcd::LeaseId session);
  void set_role(Role role);
  void report_quorum(const std::string& failure);
  ClusterState read(const etcd::Outcome& outcome);

  const ClusterConfig config_;
  const Layout layout_{config_.name};
  const etcd::Access access_{config_};
  Store& store_;
  LeaseClock& clock_;
  Warnings& warnings_;
  Incumbent& incumbent_;
  Session session_{access_, config_.takeover_time};
  etcd::Client client_;
  Follower follower_;
  std::optional<Office> office_;
  std::optional<std::chrono::steady_clock::time_point> troubled_since_;
  std::chrono::steady_clock::time_point warned_at_;
  Card shown_;
  std::chrono::steady_clock::time_point shown_at_;
  std::chrono::steady_clock::time_point fit_at_;
  std::chrono::steady_clock::time_point caught_up_at_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  View view_;
  std::optional<Card> successor_;
  bool has_parted_ = false;

  Doorbell bell_;
  std::optional<Duty> duty_;
};

}  // namespace leasehold::cluster
