#include "control/daemon/daemon.h"

#include <nlohmann/json.hpp>

#include "control/api/description.h"
#include "control/api/leases_route.h"
#include "control/cluster/cluster_routes.h"
#include "control/core/early_parse.h"
#include "control/events/events_route.h"
#include "control/log/log.h"
#include "control/monitoring/health.h"
#include "control/monitoring/metrics.h"
#include "control/page/page_routes.h"
#include "control/routes/store_routes.h"
#include "control/routes/trace_route.h"
#include "dataplane/runtime/kernel/cores.h"
#include "dataplane/runtime/kernel/interfaces.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;

Store open_store(const ServerConfig& settings) {
  return Store(settings.data_dir, {settings.journal_bytes, settings.journal_age});
}

void listen(api::Server& server, const ApiConfig& tcp) {
  const std::string address = to_string(tcp.listen.address);
  std::vector<std::string> open_paths = page_paths();
  open_paths.insert(open_paths.end(), {"/healthz", "/readyz"});
  server.listen(
      {address, tcp.listen.port, tcp.token_file, tcp.certificate_file, tcp.key_file, open_paths});
  log::info("the API listens on port {} of {}, {} TLS", tcp.listen.port, address,
            tcp.certificate_file.empty() ? "without" : "with");
}

void warn_of_crowded_cores(const ServerConfig& settings, Warnings& warnings) {
  if (!settings.cores.empty() || settings.workers <= usable_cores().size()) return;
  warnings.raise(
      "workers",
      fmt::format("{} workers share {} cores; more workers than cores only slows the server",
                  settings.workers, usable_cores().size()));
}

bool changes_nothing(const api::Request& request) {
  return request.method == "GET" || request.path == "/v1/config/diff" ||
         request.path == "/v1/explain";
}

}  // namespace

Daemon::Daemon(Config running, const Proposal& file)
    : running_(std::move(running)),
      store_(privileges_.in_data_directory(settings_.data_dir,
                                           [this] { return open_store(settings_); })),
      clock_(store_, SystemTime::real()),
      runtime_({running_.ports, settings_.workers, settings_.spin,
                [](std::string_view line) { log::debug("DPDK: {}", line); }, settings_.cores}),
      premises_{running_,
                warnings_,
                store_,
                index_,
                clock_,
                runtime_,
                std::bind_front(&Daemon::complete_status, this)} {
  report_restore(store_);
  const Network network = premises_.network();
  guards_.follow(network);
  if (settings_.cluster) {
    member_.emplace(*settings_.cluster, store_, clock_, settings_.data_dir, warnings_,
                    static_cast<Incumbent&>(*this));
  } else {
    leave_former_cluster(file);
    term_ = std::make_shared<Term>(premises_, nullptr);
    is_term_open_ = true;
  }
  api_.emplace(settings_.socket, api::with_description(routes()));
  if (settings_.api) listen(*api_, *settings_.api);
  log_ports(runtime_);
  drop_privileges();
  warn_of_crowded_cores(settings_, warnings_);
  keep_threads_off(runtime_.cores());

  follow(network);
  watcher_.emplace([this] { return premises_.kernel_interfaces(); }, network,
                   std::bind_front(&Daemon::follow, this));
  ports_.emplace("ports", vital("ports", [this] { return port_watch_.step(); }));
  term_ ? term_->begin() : start_silence();
}

Daemon::~Daemon() {
  interrupt();
  if (member_) member_->part();
  api_.reset();
  if (term_) term_->end();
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
  if (term_) term_->interrupt();
}

void Daemon::serve(const Proposal& file) {
  if (!member_) return term_->serve(file);
  file_ = {file.text, file.file_name, file.cause};
  member_->join();
}

void Daemon::reload(const std::function<Proposal()>& read) {
  if (const auto active = term()) return active->reload(read);
  log::warning("SIGHUP applies no file on a standby; send it to the active server");
}

Health Daemon::health() const {
  Health now;
  if (const auto active = term()) {
    const Core& core = active->core();
    const uint64_t leases = core.crew.count(Use::active) + core.crew.count(Use::draining);
    now.is_ready = true;
    now.is_disk_stalled = core.committer.is_stalled();
    now.summary = fmt::format("Serving; version: {}, leases: {}",
                              core.publisher.current()->snapshot.version, leases);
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

void Daemon::take_office(cluster::Office& office) {
  const auto next = std::make_shared<Term>(premises_, &office);
  {
    const std::scoped_lock lock(mutex_);
    if (is_interrupted_) throw Stopping();
    runtime_.stop();
    last_term_ = term_ = next;
    next->begin();
  }
  next->serve(file_);
  const std::scoped_lock lock(mutex_, reflecting_);
  is_term_open_ = true;
  reflection_.reset();
}

void Daemon::prepare_to_leave() { term()->stop_consumers(); }

void Daemon::leave_office() {
  std::shared_ptr<Term> former;
  {
    const std::scoped_lock lock(mutex_);
    is_term_open_ = false;
    former = std::exchange(term_, nullptr);
  }
  if (!former) return;
  former->end();
  for (const char* topic : {"config", "restart", "stall", "listener", "dnsmasq"})
    warnings_.clear(topic);
  start_silence();
}

bool Daemon::is_fit() const {
  const auto active = term();
  if (active && active->core().committer.is_disk_full()) return false;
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
  const std::shared_ptr<Term> last = last_term_.lock();
  lock.unlock();
  return last && last->core().committer.is_stalled();
}

void Daemon::start_silence() {
  std::vector<Service*> services;
  for (Silence& each : silence_) services.push_back(&each);
  runtime_.start(services);
}

// It goes into the first commit, so the store never passes for a replica once it has diverged.
void Daemon::leave_former_cluster(const Proposal& file) {
  if (!store_.document(cluster::Position::key)) return;
  // A damaged file may have lost its [cluster] by accident.
  if (const ParsedConfig& parsed = file.early_parse->peek(); !parsed.ok())
    throw Refused(parsed.errors);
  store_.stage_document(std::string(cluster::Position::key), std::nullopt);
  log::warning("this store was a cluster's and now serves alone; no other node of it may run");
}

void Daemon::follow(const Network& network) {
  check_interfaces(network, runtime_, warnings_);
  note_addressed_ports(network);
  {
    const std::scoped_lock lock(reflecting_);
    reflection_.reset();
  }
  try {
    guards_.follow(network);
    warnings_.clear("sockets");
  } catch (const Error& failure) {
    warnings_.raise("sockets", failure.what());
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

std::shared_ptr<Term> Daemon::term() const {
  const std::scoped_lock lock(mutex_);
  return is_term_open_ ? term_ : nullptr;
}

std::shared_ptr<Reflection> Daemon::reflection() {
  const std::scoped_lock lock(reflecting_);
  if (reflection_ && reflection_->is_fresh_enough()) return reflection_;
  reflection_.reset();
  const auto fresh = std::make_shared<Reflection>(premises_);
  fresh->load();
  return reflection_ = fresh;
}

std::shared_ptr<const Edition> Daemon::edition() {
  if (const auto active = term()) return active->core().publisher.current();
  return reflection()->core().publisher.current();
}

// Those that stream, or need only the store, outlast a Term.
api::Router Daemon::routes() {
  api::Router router;
  for (const std::string& name :
       term_ ? term_->routes().names() : Reflection(premises_).routes().names()) {
    const size_t space = name.find(' ');
    router.add(name.substr(0, space), name.substr(space + 1),
               std::bind_front(&Daemon::forward, this, name));
  }
  events::add_events_route(router, store_, clock_, [this](Seq last) {
    const auto active = term();
    active ? active->core().committer.await_event(last, 200ms) : std::this_thread::sleep_for(100ms);
  });
  api::add_leases_route(
      router, store_, [this] { return clock_.skew(); },
      [this]() -> api::SubnetOf {
        return [in_force = edition()](Address address) -> std::optional<Prefix> {
          const Subnet* subnet =
              in_force ? in_force->snapshot.topology->subnet_at(address) : nullptr;
          return subnet != nullptr ? std::optional(subnet->cidr) : std::nullopt;
        };
      },
      [this](std::optional<Mac> mac, std::string_view host) {
        const std::array key{mac ? key_of(*mac) : key_of_host(host)};
        return index_.rows.ranges_with(key);
      });
  add_store_routes(router, store_);
  add_trace_route(router, [this] {
    const auto active = term();
    return std::shared_ptr<Core>(active, active ? &active->core() : nullptr);
  });
  cluster::add_cluster_routes(router, member_ ? &*member_ : nullptr);
  add_monitoring_routes(router);
  add_page_routes(router);
  return router;
}

void Daemon::add_monitoring_routes(api::Router& router) {
  using api::Request;
  router.add("GET", "/metrics",
             [this](const Request&) { return metrics_response(vitals(term())); });
  router.add("GET", "/healthz", [](const Request&) { return verdict_response(why_unhealthy()); });
  router.add("GET", "/readyz",
             [this](const Request&) { return verdict_response(why_unready(vitals(term()))); });
}

Vitals Daemon::vitals(const std::shared_ptr<Term>& active) const {
  return {.runtime = runtime_,
          .store = store_,
          .warnings = warnings_,
          .started_unix_s = started_unix_s_,
          .has_usable_port = has_usable_port(),
          .member = member_ ? &*member_ : nullptr,
          .core = active ? &active->core() : nullptr,
          .notifier = active ? &active->notifier() : nullptr};
}

api::Response Daemon::forward(const std::string& route, const api::Request& request) {
  if (const auto active = term()) return active->handle(route, request);
  if (changes_nothing(request)) return reflection()->routes().handler(route)(request);
  return cluster::not_active(member_.value());
}

void Daemon::complete_status(api::Json& status) const {
  status["uptime"] = (std::chrono::steady_clock::now() - started_) / 1s;
  status["workers"] = settings_.workers;
  if (member_) status["cluster"] = cluster::status_json(*member_);
}

}  // namespace leasehold
