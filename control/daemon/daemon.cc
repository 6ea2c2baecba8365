#include "control/daemon/daemon.h"

#include <nlohmann/json.hpp>

#include "control/api/routes.h"
#include "control/daemon/api_url.h"
#include "control/sys/log.h"
#include "dataplane/kernel/cores.h"
#include "dataplane/kernel/interfaces.h"

namespace leasehold::daemon {
namespace {

using namespace std::chrono_literals;

Store open_store(const config::ServerConfig& settings) {
  return Store(settings.data_dir, {settings.journal_bytes, settings.journal_age});
}

}  // namespace

Daemon::Daemon(config::Config running, const server::CandidateConfig& file)
    : running_(std::move(running)),
      store_(privileges_.in_data_directory(settings_.data_dir,
                                           [this] { return open_store(settings_); })),
      clock_(store_, server::SystemTime::real()),
      runtime_({running_.ports, settings_.workers, settings_.spin,
                [](std::string_view line) { log::debug("DPDK: {}", line); }, settings_.cores}),
      process_{running_, file.file_name, warnings_, lost_file_, store_, index_, clock_, runtime_} {
  report_restore(store_);
  const Network network = process_.network();
  guards_.follow(network);
  if (settings_.cluster) {
    member_.emplace(cluster_with_api_url(settings_), store_, clock_, settings_.data_dir, warnings_,
                    static_cast<cluster::LeadershipListener&>(*this));
  } else {
    leave_former_cluster(file);
    active_ = std::make_shared<ActiveServer>(process_, cluster::ServiceTerms(), nullptr);
    is_active_open_ = true;
  }
  api_.emplace(settings_.socket, api::make_router(*this));
  if (settings_.api) {
    credentials_.emplace(*api_, *settings_.api, file.file_name, warnings_,
                         std::bind_front(&Daemon::record, this));
  }
  if (credentials_ && active_) active_->server().add_observer(*credentials_);
  log_ports(runtime_);
  drop_privileges();
  warn_of_crowded_cores();
  keep_threads_off(runtime_.cores());

  follow(network);
  watcher_.emplace([this] { return process_.kernel_interfaces(); }, network,
                   std::bind_front(&Daemon::follow, this));
  ports_.emplace("ports", watched("ports", [this] { return port_watch_.step(); }));
  active_ ? active_->begin() : start_dropping();
}

Daemon::~Daemon() {
  interrupt();
  if (member_) member_->leave();
  api_.reset();
  if (active_) active_->end();
  runtime_.stop();
}

Daemon::Closer::~Closer() {
  try {
    if (store.close()) return;
    log::warning("the disk is full, so the last commits stay in data.wal; keep it with data.mdb");
  } catch (const Error& failure) {
    log::error("{}", failure.what());
  }
}

void Daemon::interrupt() {
  const std::scoped_lock lock(mutex_);
  is_interrupted_ = true;
  if (active_) active_->interrupt();
}

void Daemon::serve(const server::CandidateConfig& file) {
  if (!member_) return active_->serve(file);
  file_ = {file.text, file.file_name, file.cause};
  member_->join();
}

void Daemon::reload(const std::function<server::CandidateConfig()>& read) {
  if (credentials_) credentials_->reload();
  const auto owner = active_server();
  if (!owner) {
    return log::warning("a standby {}; send it to the active server",
                        credentials_ ? "takes only [api] from its file at SIGHUP"
                                     : "does not apply its file at SIGHUP");
  }
  owner->reload([&] {
    server::CandidateConfig file = read();
    if (auto hidden = owner->server().webhook_urls().hide(file.text))
      file.text = std::move(*hidden);
    return file;
  });
}

Health Daemon::health() const {
  Health now;
  if (const auto server = serving()) {
    const uint64_t leases = server->count(Use::active) + server->count(Use::draining);
    now.is_ready = true;
    now.is_disk_stalled = server->is_stalled();
    now.summary = fmt::format("Serving; version: {}, leases: {}",
                              server->published()->snapshot.version, leases);
  } else if (member_) {
    const cluster::Role role = member_->view().role;
    now.is_ready = role == cluster::Role::standby;
    now.is_disk_stalled = is_stalled();
    now.summary = fmt::format("In cluster {}; role: {}", member_->config().name, to_string(role));
  }
  if (const size_t count = warnings_.all().size(); count != 0)
    now.summary += fmt::format(", warnings: {} (see leasectl status)", count);
  return now;
}

void Daemon::on_promoted(const cluster::ServiceTerms& terms) {
  const auto next = std::make_shared<ActiveServer>(process_, terms, warm_tables_.take());
  if (credentials_) next->server().add_observer(*credentials_);
  {
    const std::scoped_lock lock(mutex_);
    if (is_interrupted_) throw sys::Stopping();
    runtime_.stop();
    last_active_ = active_ = next;
    next->begin();
  }
  next->serve(file_);
  const std::scoped_lock lock(mutex_, loading_view_);
  is_active_open_ = true;
  standby_view_.reset();
}

void Daemon::prepare_to_leave() { active_server()->stop_changes_and_consumers(); }

void Daemon::on_demoted() {
  std::shared_ptr<ActiveServer> former;
  {
    const std::scoped_lock lock(mutex_);
    is_active_open_ = false;
    former = std::exchange(active_, nullptr);
  }
  if (!former) return;
  former->end();

  start_dropping();
}

void Daemon::submit(server::WriteBatch batch) {
  if (const auto owner = serving_server()) owner->server().submit(std::move(batch));
}

Seconds Daemon::longest_lease_time() {
  constexpr Seconds least_interval = 10;
  const auto published = serving()->published();
  const uint32_t version = published->snapshot.version;
  const Seconds now = clock_.now();
  if (version != longest_lease_.version && now >= longest_lease_.as_of + least_interval)
    longest_lease_ = {server::longest_lease_time(published->snapshot), version, now};
  return longest_lease_.time;
}

bool Daemon::is_eligible() const {
  const auto server = serving();
  if (server && server->is_disk_full()) return false;
  return has_usable_port();
}

bool Daemon::has_usable_port() const {
  const std::vector<PortFacts> ports = runtime_.ports();
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(addressed_ports_, [&](uint16_t port) {
    return ports[port].fault.empty() && has_carrier(ports[port].kernel_interface);
  });
}

bool Daemon::is_stalled() const {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<ActiveServer> last = last_active_.lock();
  lock.unlock();
  return last && last->server().is_stalled();
}

// A standby can store no event.
void Daemon::record(std::string_view author, const server::ChangeRecord& change) const {
  const auto owner = active();
  if (!owner) return server::log_changes(author, {&change, 1});
  try {
    owner->record(author, change.action, change.object, change.detail);
  } catch (const sys::Stopping& stopping) {
    log::warning("the change of {} makes no event: {}", change.object, stopping.what());
  }
}

void Daemon::start_dropping() {
  std::vector<PacketHandler*> handlers;
  for (DropHandler& each : drop_handlers_) handlers.push_back(&each);
  runtime_.start(handlers);
}

// It goes into the first commit, so the store never passes for a replica once it has diverged.
void Daemon::leave_former_cluster(const server::CandidateConfig& file) {
  if (!store_.document(cluster::AppliedPosition::key)) return;
  // A damaged file may have lost its [cluster] by accident.
  if (const config::ParsedConfig& parsed = file.parsed->value(); !parsed.ok())
    throw server::ChangeRejected(parsed.errors);
  store_.stage_document(std::string(cluster::AppliedPosition::key), std::nullopt);
  store_.stage_document(std::string(cluster::Membership::key), std::nullopt);
  log::warning(
      "this store belonged to a cluster, and now serves alone; make sure that no other node of "
      "that cluster runs");
}

void Daemon::follow(const Network& network) {
  interface_warnings_.follow(network);
  note_addressed_ports(network);
  {
    const std::scoped_lock lock(loading_view_);
    standby_view_.reset();
  }
  try {
    guards_.follow(network);
    unguarded_.clear();
  } catch (const Error& failure) {
    unguarded_.raise(failure.what());
  }
}

void Daemon::note_addressed_ports(const Network& network) {
  const std::scoped_lock lock(mutex_);
  addressed_ports_.clear();
  for (const Interface& interface : network.interfaces) {
    if (interface.up && !interface.addresses.empty()) addressed_ports_.insert(interface.port);
  }
}

void Daemon::drop_privileges() {
  privileges_.drop(settings_.socket, runtime_.ports());
  if (settings_.user.empty()) return;
  log::info("running as user {}", settings_.user);
  if (access(settings_.data_dir.c_str(), X_OK) == 0) return;
  log::warning(
      "user {} cannot reach {}, though the store is open; let it enter the directories above",
      settings_.user, settings_.data_dir);
}

void Daemon::warn_of_crowded_cores() {
  const size_t cores = usable_cores().size();
  if (!settings_.cores.empty() || settings_.workers <= cores) return;
  crowded_cores_.raise(
      fmt::format("{} workers share {} cores; more workers than cores only slows the server",
                  settings_.workers, cores));
}

std::shared_ptr<ActiveServer> Daemon::serving_server() const {
  const std::scoped_lock lock(mutex_);
  return is_active_open_ ? active_ : nullptr;
}

std::shared_ptr<ActiveServer> Daemon::active_server() const {
  auto owner = serving_server();
  return owner && !owner->is_in_grace() ? owner : nullptr;
}

std::shared_ptr<const server::ServerView> Daemon::serving() const {
  const auto owner = serving_server();
  return owner ? std::shared_ptr<const server::ServerView>(owner, &owner->server()) : nullptr;
}

std::shared_ptr<server::ServerControl> Daemon::active() const {
  const auto owner = active_server();
  return owner ? std::shared_ptr<server::ServerControl>(owner, &owner->server()) : nullptr;
}

std::shared_ptr<const server::ServerView> Daemon::view() {
  if (auto server = serving()) return server;
  const std::scoped_lock lock(loading_view_);
  if (!standby_view_ || !standby_view_->is_fresh_enough()) {
    standby_view_.reset();
    const auto fresh = std::make_shared<StandbyView>(process_);
    fresh->load();
    standby_view_ = fresh;
  }
  return {standby_view_, &standby_view_->server()};
}

std::vector<services::ConsumerStatus> Daemon::consumers() const {
  const auto owner = active_server();
  return owner ? owner->consumers() : std::vector<services::ConsumerStatus>();
}

}  // namespace leasehold::daemon
