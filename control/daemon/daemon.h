#pragma once

#include <set>

#include "control/api/server.h"
#include "control/cluster/member.h"
#include "control/daemon/port_watch.h"
#include "control/daemon/reflection.h"
#include "control/daemon/service_manager.h"
#include "control/daemon/term.h"
#include "control/monitoring/vitals.h"
#include "control/network/guard_sockets.h"
#include "control/privileges/privileges.h"

namespace leasehold {

// The running server: its store, ports and API, and a Term whenever it answers clients.
class Daemon final : private cluster::Incumbent {
 public:
  // Opens the store and the ports that `running` names, gives up its privileges, and starts the
  // threads. It answers nobody until serve().
  Daemon(Config running, const Proposal& file);
  ~Daemon() override;

  // Alone, it returns once it answers. In a cluster it returns at once, and answers when elected.
  void serve(const Proposal& file);
  // Applies the file that `read` returns. A failure is logged, and shown by `status`.
  void reload(const std::function<Proposal()>& read);
  // From any thread: stops answering, and makes whatever waits for a worker or the disk give up.
  void interrupt();
  // From any thread, after serve(). It waits for no disk.
  Health health() const;

 private:
  // What the workers run on a standby: it takes each frame, and answers none.
  class Silence final : public Service {
    void receive(std::span<const Frame>, Outlet&) override {}
    bool tend(Outlet&) override { return false; }
    Doorbell& doorbell() override { return bell_; }

    Doorbell bell_;
  };

  // Closes the store after all that uses it is gone, also if the start fails.
  struct Closer {
    ~Closer();

    Store& store;
  };

  void take_office(cluster::Office& office) override;
  void prepare_to_leave() override;
  void leave_office() override;
  bool is_fit() const override;
  bool is_stalled() const override;

  void start_silence();
  void leave_former_cluster(const Proposal& file);
  void drop_privileges();
  void follow(const Network& network);
  void note_addressed_ports(const Network& network);
  bool has_usable_port() const;
  api::Router routes();
  void add_monitoring_routes(api::Router& router);
  Vitals vitals(const std::shared_ptr<Term>& active) const;
  api::Response forward(const std::string& route, const api::Request& request);
  void complete_status(api::Json& status) const;
  // Null unless this server is the one to ask.
  std::shared_ptr<Term> term() const;
  std::shared_ptr<Reflection> reflection();
  std::shared_ptr<const Edition> edition();

  const Config running_;
  const ServerConfig& settings_ = running_.server;
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  const std::time_t started_unix_s_ = std::time(nullptr);
  Warnings warnings_;
  Privileges privileges_{settings_.user};
  Store store_;
  const Closer closer_{store_};
  StoreIndex index_{store_};
  LeaseClock clock_;
  std::deque<Silence> silence_{settings_.workers};
  Runtime runtime_;
  const Premises premises_;
  PortWatch port_watch_{runtime_, warnings_};
  GuardSockets guards_;
  Proposal file_;  // for a cluster that has no configuration yet

  mutable std::mutex mutex_;
  std::shared_ptr<Term> term_;
  std::weak_ptr<Term> last_term_;  // also while it ends
  bool is_term_open_ = false;      // to the API
  bool is_interrupted_ = false;
  std::set<uint16_t> addressed_ports_;
  std::mutex reflecting_;
  std::shared_ptr<Reflection> reflection_;

  std::optional<cluster::Member> member_;
  std::optional<Duty> ports_;
  std::optional<NetworkWatcher> watcher_;
  std::optional<api::Server> api_;
};

}  // namespace leasehold
