#include "control/daemon/active_server.h"

#include "control/cluster/leadership.h"
#include "control/cluster/spool.h"
#include "control/daemon/warm_tables.h"
#include "control/daemon/watchdog.h"
#include "control/server/versions/host_checks.h"
#include "control/server/versions/server_duid.h"
#include "control/services/advertising/advertiser.h"
#include "control/services/boot_once/boot_once_service.h"
#include "control/services/decisions/decision_service.h"
#include "control/services/host_files/host_file_service.h"
#include "control/services/lease_file/lease_file_service.h"
#include "control/services/leasequery/leasequery_service.h"
#include "control/services/neighbours/neighbour_service.h"
#include "control/sys/log.h"

namespace leasehold::daemon {

using namespace std::chrono_literals;

ActiveServer::ActiveServer(const ProcessContext& process, cluster::ServiceTerms terms,
                           std::shared_ptr<server::LeaseTables> tables)
    : process_(process),
      terms_(std::move(terms)),
      spool_(is_in_grace() || leadership_ != nullptr
                 ? std::make_unique<cluster::SpoolWriter>(process.store)
                 : nullptr),
      server_(process.store, process.index, process.clock,
              {.worker_pool = worker_pool_options(process.running.server),
               .commit = {.replicator = leadership_ != nullptr ? &leadership_->writer : nullptr,
                          .spool = spool_.get(),
                          .write_behind_rate = write_behind_rate()},
               .started_with = process.running,
               .tables = std::move(tables)}) {
  disk_watch_.emplace(server_, process.warnings, process.lost_file,
                      process.running.server.data_dir);
  loader_.emplace(server_, process.warnings, process.file_name);
  if (leadership_ != nullptr)
    claimer_.emplace(server_, leadership_->claim, *process.other_clusters);
  add_services();
}

ActiveServer::~ActiveServer() = default;

uint32_t ActiveServer::write_behind_rate() const {
  return leadership_ != nullptr ? process_.running.server.cluster->write_behind_rate : 0;
}

template <class Kind, class... Arguments>
Kind& ActiveServer::add_service(Arguments&&... arguments) {
  services_.push_back(std::make_unique<Kind>(server_, std::forward<Arguments>(arguments)...));
  return static_cast<Kind&>(*services_.back());
}

// They start in this order, and stop in the opposite one. In a grace there are no events, and the
// store falls behind the leases.
void ActiveServer::add_services() {
  sys::Warnings& warnings = process_.warnings;
  const config::DnsmasqConfig& dnsmasq = process_.running.server.dnsmasq;
  if (!is_in_grace()) notifier_ = &add_service<services::Notifier>();
  add_service<services::NeighbourService>(warnings, first_network_);
  add_service<services::Advertiser>(warnings);
  if (!is_in_grace()) add_service<services::LeasequeryService>();
  add_service<services::DecisionService>();
  if (!is_in_grace()) add_service<services::BootOnceService>();
  if (!dnsmasq.lease_file.empty() && !is_in_grace())
    add_service<services::LeaseFileService>(warnings, dnsmasq.lease_file, !is_clustered_);
  if (services::has_host_files(dnsmasq)) add_service<services::HostFileService>(&warnings, dnsmasq);
}

void ActiveServer::begin() {
  std::vector<PacketHandler*> handlers;
  for (unsigned worker = 0; worker < server_.worker_count(); ++worker)
    handlers.push_back(&server_.workers().handler(worker));
  process_.runtime.start(handlers);
  tick();  // no lease may be stored before the clock that it runs on
  commit_threads_.emplace(server_, write_behind_rate() != 0);
  expiry_thread_.emplace("expiry", watched("expiry", [this] { return tick(); }),
                         &server_.wakeups().expiry);
}

void ActiveServer::serve(const server::CandidateConfig& file) {
  load(file);
  if (!is_in_grace()) {
    replay_own_spool();
    take_up_configuration(file);
  }
  while (peer_watch_ && peer_watch_->step() == 0ms) {
  }
  for (const auto& service : services_) service->start();
  server_.workers().set_serving(true);
  network_watcher_.emplace(
      [this] { return process_.kernel_interfaces(); }, first_network_,
      [this](const Network& network) { follow(with_offloads(network, process_.runtime)); });
  if (!is_in_grace()) gc_thread_.emplace("gc", [this] { return collect_garbage(); });
  if (peer_watch_) peers_thread_.emplace("peers", [this] { return peer_watch_->step(); });
  log_start();
}

void ActiveServer::load(const server::CandidateConfig& file) {
  server::LeaseClock::Gap gap;
  if (terms_.grace) {
    server_.begin_withholding(terms_.grace->others, terms_.grace->leases_end);
    server_.workers().answer_until(terms_.grace->ends);
  } else {
    gap = process_.clock.take_gap();
    gap.may_lack_leases = terms_.may_lack_leases;
  }
  if (terms_.peers != nullptr) peer_watch_.emplace(server_, *terms_.peers);
  const bool may_set_duid = !is_clustered_ || (leadership_ != nullptr && leadership_->is_bootstrap);
  server_.load(first_network_,
               server::server_duid(process_.running.server.duid, may_set_duid, server_), file, gap);
  // The log must show this node's lease clock before it agrees a grace by it.
  if (leadership_ != nullptr)
    server_.write({.documents = {{"cluster/leader", leadership_->leader_lease.leader().node}}});
}

// A node that has served in its grace, and goes on without its cluster.
void ActiveServer::replay_own_spool() {
  server::WriteBatch erasure = cluster::erasure_of_spool(process_.store);
  if (erasure.documents.empty()) return;
  replay(server_, cluster::spooled_changes(process_.store));
  server_.write(std::move(erasure));
}

// A node's file may be stale, so a cluster takes it only while it has nothing else to serve.
void ActiveServer::take_up_configuration(const server::CandidateConfig& file) {
  if (leadership_ == nullptr) return is_clustered_ ? loader_->compare(file) : loader_->start(file);
  if (leadership_->is_bootstrap || server_.file_version() == 0) {
    loader_->start(file);
  } else {
    loader_->compare(file);
  }
  try {
    claimer_->claim();
  } catch (const server::ChangeRejected&) {
    server_.apply(file);
    claimer_->claim();
  }
}

void ActiveServer::log_start() const {
  const auto published = server_.published();
  log::info("serving version {} with {} leases; the API is at {}", published->snapshot.version,
            server_.count(Use::active) + server_.count(Use::draining),
            process_.running.server.socket);
  for (const server::UnknownHolders::Period& period : server_.probing()) {
    log::info("addresses are probed before they are offered, for {} s, because {}",
              period.until - server_.clock().now(), explanation(period.cause));
  }
  for (const std::string& warning : server::idle_reservations(published->snapshot))
    log::warning("{}", warning);
}

// The workers stop first, since they read what waiting control threads own. Whatever is then
// half done is as after a crash, which every step is made to survive.
void ActiveServer::interrupt() {
  std::call_once(interrupted_, [&] {
    server_.workers().set_serving(false);
    process_.runtime.stop();
    server_.abandon_waits();
  });
}

void ActiveServer::stop_changes_and_consumers() {
  server_.stop_changes();
  if (notifier_ != nullptr) notifier_->stop();
}

void ActiveServer::end() {
  interrupt();
  server_.stop_changes();
  network_watcher_.reset();
  stale_network_.clear();
  peers_thread_.reset();
  gc_thread_.reset();
  for (auto service = services_.rbegin(); service != services_.rend(); ++service)
    (*service)->stop();
  expiry_thread_.reset();
  commit_threads_.reset();
  commit_the_rest();

  const std::scoped_lock lock(ending_);
  notifier_ = nullptr;
  services_.clear();
  peer_watch_.reset();
  claimer_.reset();
  loader_.reset();
  disk_watch_.reset();
}

// A RELEASE has no reply that would have waited for the disk, and renewals may be written behind.
void ActiveServer::commit_the_rest() {
  try {
    server_.finish_commits();
  } catch (const sys::Stopping&) {
    return;
  } catch (const Error& failure) {
    log::error("{}", failure.what());
  }
}

void ActiveServer::reload(const std::function<server::CandidateConfig()>& read) {
  const std::shared_lock lock(ending_);
  try {
    if (loader_) loader_->reload(read);
  } catch (const sys::Stopping& stopping) {
    log::warning("the configuration file was not applied: {}", stopping.what());
  }
  for (const auto& service : services_) service->reload();
}

std::vector<services::ConsumerStatus> ActiveServer::consumers() const {
  const std::shared_lock lock(ending_);
  return notifier_ != nullptr ? notifier_->status() : std::vector<services::ConsumerStatus>();
}

void ActiveServer::follow(const Network& network) {
  try {
    server_.follow(network);
    stale_network_.clear();
  } catch (const sys::Stopping&) {
    return;
  } catch (const Error& failure) {
    stale_network_.raise(
        fmt::format("a change of the interfaces was not taken up: {}", failure.what()));
  }
  for (const auto& service : services_) service->follow(network);
}

std::chrono::microseconds ActiveServer::tick() {
  if (leadership_ != nullptr) follow_leader_lease();
  server_.tick();
  if (auto batch = process_.clock.unsaved_state()) server_.submit(std::move(*batch));
  disk_watch_->step();
  report_declines();
  return 100ms;
}

// The workers watch the deadline themselves, since they may wake from a pause before this thread.
// The clock is read first, so that a pause between the two readings makes the deadline earlier.
void ActiveServer::follow_leader_lease() {
  const int64_t now_ms = process_.clock.now_ms();
  const std::chrono::milliseconds left = leadership_->leader_lease.time_left();
  server_.workers().answer_until(static_cast<Seconds>((now_ms + left.count()) / 1000));
  if (left == 0ms) interrupt();
}

std::chrono::microseconds ActiveServer::collect_garbage() {
  // A dead node may be serving in the ranges that these would let go of.
  if (!peer_watch_ || !peer_watch_->has_dead_peer()) {
    server_.collect_garbage();
    if (claimer_) claimer_->narrow();
  }
  if (claimer_) claimer_->publish_reservations();
  server_.reclaim();
  process_.index.step();
  return 2s;
}

// RFC 2131 §4.3.3: the operator should hear of it. A flood makes one line a minute.
void ActiveServer::report_declines() {
  const uint64_t declined = server_.count(Use::declined);
  if (declined > declined_) {
    if (server_.clock().now() < declines_reported_at_ + 60) return;
    declines_reported_at_ = server_.clock().now();
    log::warning(
        "clients found addresses in use and declined them, {} so far; see leasectl leases --state "
        "declined",
        declined);
  }
  declined_ = declined;
}

}  // namespace leasehold::daemon
