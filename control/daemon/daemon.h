#pragma once

#include <set>

#include "control/api/process.h"
#include "control/cluster/member.h"
#include "control/daemon/active_server.h"
#include "control/daemon/api_credentials.h"
#include "control/daemon/port_watch.h"
#include "control/daemon/service_manager.h"
#include "control/daemon/standby_view.h"
#include "control/daemon/warm_tables.h"
#include "control/http/server.h"
#include "control/sys/network/guard_sockets.h"
#include "control/sys/privileges/privileges.h"

namespace leasehold::daemon {

// The running server: its store, ports and API, and an ActiveServer whenever it answers clients.
class Daemon final : private api::Process, private cluster::LeadershipListener {
 public:
  // Opens the store and the ports that `running` names, gives up its privileges, and starts the
  // threads. It answers nobody until serve().
  Daemon(config::Config running, const server::CandidateConfig& file);
  ~Daemon() override;

  // Alone, it returns once it answers. In a cluster it returns at once, and answers when elected.
  void serve(const server::CandidateConfig& file);
  // Takes up the API's tokens, and unless it stands by, applies the file that `read` returns. A
  // failure is logged, and shown by `status`.
  void reload(const std::function<server::CandidateConfig()>& read);
  // From any thread: stops answering, and makes whatever waits for a worker or the disk give up.
  void interrupt();
  // From any thread, after serve(). It waits for no disk.
  Health health() const;

 private:
  // What the workers run on a standby: it takes each frame, and answers none.
  class DropHandler final : public PacketHandler {
    void receive(std::span<const Frame>, TxSink&) override {}
    bool poll(TxSink&) override { return false; }
    Wakeup& wakeup() override { return wakeup_; }

    Wakeup wakeup_;
  };

  // Closes the store after all that uses it is gone, also if the start fails.
  struct Closer {
    ~Closer();

    Store& store;
  };

  void on_promoted(const cluster::ServiceTerms& terms) override;
  void prepare_to_leave() override;
  void on_demoted() override;
  void on_caught_up(Seq confirmed) override { warm_tables_.catch_up(confirmed); }
  void on_other_history() override { warm_tables_.drop(); }
  void submit(server::WriteBatch batch) override;
  Seconds longest_lease_time() override;
  bool is_eligible() const override;
  bool is_stalled() const override;

  std::shared_ptr<const server::ServerView> view() override;
  std::shared_ptr<server::ServerControl> active() const override;
  std::shared_ptr<const server::ServerView> serving() const override;
  std::vector<services::ConsumerStatus> consumers() const override;
  cluster::Member* cluster() override { return member_ ? &*member_ : nullptr; }
  const config::ServerConfig& settings() const override { return settings_; }
  const Store& store() const override { return store_; }
  const Clock& clock() const override { return clock_; }
  const sys::Warnings& warnings() const override { return warnings_; }
  const Runtime& runtime() const override { return runtime_; }
  bool has_usable_port() const override;

  void record(std::string_view author, const server::ChangeRecord& change) const;
  void start_dropping();
  void leave_former_cluster(const server::CandidateConfig& file);
  void drop_privileges();
  void warn_of_crowded_cores();
  void follow(const Network& network);
  void note_addressed_ports(const Network& network);
  // Null unless it answers clients, and unless it also takes changes.
  std::shared_ptr<ActiveServer> serving_server() const;
  std::shared_ptr<ActiveServer> active_server() const;

  const config::Config running_;
  const config::ServerConfig& settings_ = running_.server;
  sys::Warnings warnings_;
  sys::Warning lost_file_{warnings_, "file"};
  sys::Warning crowded_cores_{warnings_, "workers"};
  sys::Warning unguarded_{warnings_, "sockets"};
  sys::Privileges privileges_{settings_.user};
  Store store_;
  const Closer closer_{store_};
  server::StoreIndex index_{store_};
  server::LeaseClock clock_;
  std::deque<DropHandler> drop_handlers_{settings_.workers};
  Runtime runtime_;
  const ProcessContext process_;
  WarmTables warm_tables_{process_};
  PortWatch port_watch_{runtime_, warnings_};
  InterfaceWarnings interface_warnings_{runtime_, warnings_};
  sys::GuardSockets guards_;
  server::CandidateConfig file_;               // for a cluster that has no configuration yet
  std::optional<ApiCredentials> credentials_;  // it outlives each server that it observes
  // As last worked out, which takes a look at every host.
  struct {
    Seconds time = 0;
    uint32_t version = 0;
    Seconds as_of = 0;
  } longest_lease_;

  mutable std::mutex mutex_;
  std::shared_ptr<ActiveServer> active_;
  std::weak_ptr<ActiveServer> last_active_;  // also while it ends
  bool is_active_open_ = false;              // to the API
  bool is_interrupted_ = false;
  std::set<uint16_t> addressed_ports_;
  std::mutex loading_view_;
  std::shared_ptr<StandbyView> standby_view_;

  std::optional<cluster::Member> member_;
  std::optional<sys::PeriodicThread> ports_;
  std::optional<sys::NetworkWatcher> watcher_;
  std::optional<http::HttpServer> api_;
};

}  // namespace leasehold::daemon
