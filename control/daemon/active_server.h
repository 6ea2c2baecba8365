#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>

#include "control/cluster/listener.h"
#include "control/daemon/arguments.h"
#include "control/daemon/config_loader.h"
#include "control/daemon/disk_watch.h"
#include "control/daemon/peer_watch.h"
#include "control/daemon/pool_claimer.h"
#include "control/daemon/process_context.h"
#include "control/server/commit/commit_threads.h"
#include "control/server/server.h"
#include "control/services/events/notifier.h"

namespace leasehold::daemon {

// A Server with its threads and its services. A server without a cluster has one for as long as it
// runs, and a cluster's node has a new one each time that it begins to answer.
class ActiveServer {
 public:
  // The terms are empty without a cluster, and what they point to lives until end().
  ActiveServer(const ProcessContext& process, cluster::ServiceTerms terms,
               std::shared_ptr<server::LeaseTables> tables);
  ~ActiveServer();

  // Gives the workers, which are stopped, this Server's packet handlers, and starts its threads.
  void begin();
  // Loads the leases, applies the file if that is due, and answers. If the file is refused, the
  // stored version serves.
  void serve(const server::CandidateConfig& file);
  // Ends what takes a while to end, and goes on answering clients.
  void stop_changes_and_consumers();
  // Leaves the workers stopped, the store to another writer, and no warning behind.
  void end();

  // The rest is for any thread.
  // Stops answering, and makes whatever waits for a worker or the disk give up.
  void interrupt();
  // A failure is logged, and shown by `status`.
  void reload(const std::function<server::CandidateConfig()>& read);
  server::ServerControl& server() { return server_; }
  // If so it takes no change, and stores only a spool.
  bool is_in_grace() const { return terms_.grace.has_value(); }
  std::vector<services::ConsumerStatus> consumers() const;

 private:
  void add_services();
  template <class Kind, class... Arguments>
  Kind& add_service(Arguments&&... arguments);
  void load(const server::CandidateConfig& file);
  uint32_t write_behind_rate() const;
  void replay_own_spool();
  void take_up_configuration(const server::CandidateConfig& file);
  void log_start() const;
  void follow(const Network& network);
  std::chrono::microseconds tick();
  std::chrono::microseconds collect_garbage();
  void follow_leader_lease();
  void report_declines();
  void commit_the_rest();

  const ProcessContext& process_;
  const cluster::ServiceTerms terms_;
  cluster::Leadership* const leadership_ = terms_.leadership;
  const bool is_clustered_ = process_.running.server.cluster.has_value();
  const std::unique_ptr<server::Spool> spool_;
  server::Server server_;
  const Network first_network_ = process_.network();
  uint64_t declined_ = 0;
  Seconds declines_reported_at_ = 0;
  std::once_flag interrupted_;
  sys::Warning stale_network_{process_.warnings, "interfaces"};

  // These last until end(), although a request may hold the rest for longer.
  mutable std::shared_mutex ending_;
  std::optional<DiskWatch> disk_watch_;
  std::optional<ConfigLoader> loader_;
  std::optional<PoolClaimer> claimer_;
  std::optional<PeerWatch> peer_watch_;
  std::vector<std::unique_ptr<services::Service>> services_;
  services::Notifier* notifier_ = nullptr;  // one of them

  std::optional<server::CommitThreads> commit_threads_;
  std::optional<sys::PeriodicThread> expiry_thread_;
  std::optional<sys::PeriodicThread> gc_thread_;
  std::optional<sys::PeriodicThread> peers_thread_;
  std::optional<sys::NetworkWatcher> network_watcher_;
};

}  // namespace leasehold::daemon
