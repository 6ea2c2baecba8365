#pragma once

#include <shared_mutex>

#include "control/advertising/advertiser.h"
#include "control/api/router.h"
#include "control/core/commit_threads.h"
#include "control/core/config_desk.h"
#include "control/core/duty.h"
#include "control/daemon/disk_watch.h"
#include "control/daemon/premises.h"
#include "control/dnsmasq/follower.h"
#include "control/events/lease_file.h"
#include "control/events/notifier.h"
#include "control/leasequery/responder.h"
#include "control/neighbours/sockets/listener.h"
#include "control/network/watcher.h"

namespace leasehold {

namespace cluster {
class Office;
}

// One stretch of answering clients: a Core with its threads. A server that is alone has one for as
// long as it runs, and a cluster's node has one each time that it is the active one.
class Term {
 public:
  // `office` is null for a server that is alone, and lives until end().
  Term(const Premises& premises, cluster::Office* office);
  ~Term();

  // Puts the workers, which are stopped, to this Core, and starts the threads.
  void begin();
  // Loads the leases, applies the file if that is due, and answers. If the file is refused, the
  // stored version serves.
  void serve(const Proposal& file);
  void stop_consumers();
  // Leaves the workers stopped, and the store to another writer.
  void end();

  // The rest is for any thread.
  // Stops answering, and makes whatever waits for a worker or the disk give up.
  void interrupt();
  // A failure is logged, and shown by `status`.
  void reload(const std::function<Proposal()>& read);
  api::Response handle(const std::string& route, const api::Request& request);
  const api::Router& routes() const { return routes_; }
  Core& core() { return core_; }
  const events::Notifier& notifier() const { return notifier_; }

 private:
  void take_up_configuration(const Proposal& file);
  void keep_lease_file(const std::string& path);
  void start_duties();
  std::chrono::microseconds tick();
  std::chrono::microseconds tidy();
  void follow_mandate();
  void narrow_claim();
  void follow(const Network& network);
  void report_declines();

  const Premises& premises_;
  cluster::Office* const office_;
  Core core_;
  DiskWatch disk_watch_;
  ConfigDesk desk_{core_, premises_.warnings, premises_.running};
  events::Notifier notifier_{core_};
  dnsmasq::Follower dnsmasq_files_{premises_.running.server.dnsmasq, core_.configurator,
                                   &premises_.warnings};
  leasequery::Responder responder_{core_};
  const api::Router routes_;
  const Network first_network_ = premises_.network();
  SocketProber prober_;
  std::optional<Listener> listener_;
  std::optional<Advertiser> advertiser_;
  std::optional<events::LeaseFile> lease_file_;
  uint64_t declined_ = 0;
  Seconds declines_reported_at_ = 0;
  std::pair<uint32_t, uint64_t> claimed_for_;  // the file's version, and the draining leases

  std::once_flag interrupted_;
  std::shared_mutex requests_;
  bool takes_requests_ = true;

  std::optional<CommitThreads> committer_;
  std::optional<Duty> steward_;
  std::optional<Duty> tidier_;
  std::optional<Duty> watch_;
  std::optional<Duty> advertising_;
  std::optional<Duty> lease_filing_;
  std::optional<Duty> following_files_;
  std::optional<Duty> responding_;
  std::optional<NetworkWatcher> watcher_;
};

}  // namespace leasehold
