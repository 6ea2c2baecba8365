#pragma once

#include "control/advertising/advertiser.h"
#include "control/api/server.h"
#include "control/core/core.h"
#include "control/core/duty.h"
#include "control/core/lease_clock.h"
#include "control/daemon/config_desk.h"
#include "control/daemon/disk_watch.h"
#include "control/daemon/port_watch.h"
#include "control/events/notifier.h"
#include "control/neighbours/sockets/listener.h"
#include "control/network/guard_sockets.h"
#include "control/network/watcher.h"
#include "control/privileges/privileges.h"
#include "dataplane/runtime/runtime.h"

namespace leasehold {

// The running server: a Core with its ports, threads and API.
class Daemon {
 public:
  // Opens the store and the ports that `running` names, gives up its privileges, and starts the
  // threads. It answers nobody until serve().
  explicit Daemon(Config running);
  ~Daemon();

  // Loads the leases and applies the file. If that is refused, the stored version serves.
  void serve(const Proposal& file);
  // Applies the file that `read` returns. A failure is logged, and shown by `status`.
  void reload(const std::function<Proposal()>& read) { desk_.reload(read); }
  // From any thread: stops answering, and makes whatever waits for a worker or the disk give up.
  void interrupt();

 private:
  std::chrono::microseconds commit();
  std::chrono::microseconds tick();
  void follow(const Network& network);
  void drop_privileges();
  void report_declines();
  api::Router routes();

  const Config running_;
  const ServerConfig& settings_ = running_.server;
  Warnings warnings_;
  Privileges privileges_{settings_.user};
  Store store_;
  LeaseClock clock_;
  Core core_;
  DiskWatch disk_watch_{store_, core_.committer, warnings_, settings_.data_dir};
  ConfigDesk desk_{core_, warnings_, running_};
  events::Notifier notifier_{core_};
  Runtime runtime_;
  PortWatch port_watch_{runtime_, warnings_};
  GuardSockets guards_;
  SocketProber prober_;
  Listener listener_{prober_, std::bind_front(&Watch::seen, &core_.watch),
                     std::bind_front(&Watch::answered, &core_.watch)};
  Advertiser advertiser_{core_, warnings_};
  Network first_network_;
  uint64_t declined_ = 0;
  Seconds declines_reported_at_ = 0;

  std::optional<Duty> committer_;
  std::optional<Duty> steward_;
  std::optional<Duty> ports_;
  std::optional<Duty> tidier_;
  std::optional<Duty> watch_;
  std::optional<Duty> advertising_;
  std::optional<NetworkWatcher> watcher_;
  std::optional<api::Server> api_;
};

}  // namespace leasehold
