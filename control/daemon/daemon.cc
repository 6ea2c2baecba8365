#include "control/daemon/daemon.h"

#include <random>

#include "control/api/description.h"
#include "control/api/leases_route.h"
#include "control/daemon/address_routes.h"
#include "control/daemon/config_routes.h"
#include "control/daemon/server_duid.h"
#include "control/daemon/status_routes.h"
#include "control/daemon/store_routes.h"
#include "control/events/events_route.h"
#include "control/log/log.h"
#include "dataplane/runtime/kernel/cores.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;

uint64_t random_seed() {
  std::random_device random;
  return uint64_t{random()} << 32 | random();
}

Store open_store(const ServerConfig& settings) {
  return Store(settings.data_dir, {settings.journal_bytes, settings.journal_age});
}

std::vector<std::string> kernel_interfaces(const Runtime& runtime) {
  std::vector<std::string> names;
  for (const PortFacts& port : runtime.ports()) names.push_back(port.kernel_interface);
  return names;
}

void listen(api::Server& server, const ApiConfig& tcp) {
  const std::string address = to_string(tcp.listen.address);
  server.listen({address, tcp.listen.port, tcp.token_file, tcp.certificate_file, tcp.key_file});
  log::info("the API listens on port {} of {}, {} TLS", tcp.listen.port, address,
            tcp.certificate_file.empty() ? "without" : "with");
}

}  // namespace

Daemon::Daemon(Config running)
    : running_(std::move(running)),
      store_(privileges_.in_data_directory(settings_.data_dir,
                                           [this] { return open_store(settings_); })),
      clock_(store_, SystemTime::real()),
      core_(store_, clock_, {.crew = {settings_.workers, random_seed()}}),
      runtime_({running_.ports, settings_.workers, settings_.spin,
                [](std::string_view line) { log::debug("DPDK: {}", line); }, settings_.cores}),
      first_network_(with_offloads(read_network(kernel_interfaces(runtime_)), runtime_)) {
  guards_.follow(first_network_);
  listener_.follow(first_network_);
  core_.watch.set_prober(&prober_);
  api_.emplace(settings_.socket, api::with_description(routes()));
  if (settings_.api) listen(*api_, *settings_.api);
  log_ports(runtime_);
  drop_privileges();
  if (settings_.cores.empty() && settings_.workers > usable_cores().size()) {
    warnings_.raise(
        "workers",
        fmt::format("{} workers share {} cores; more workers than cores only slows the server",
                    settings_.workers, usable_cores().size()));
  }

  std::vector<Service*> services;
  for (unsigned worker = 0; worker < settings_.workers; ++worker)
    services.push_back(&core_.crew.service(worker));
  runtime_.start(services);
  tick();  // no lease may be stored before the clock that it runs on
  committer_.emplace("commit", [this] { return commit(); }, &core_.crew.bells().committer);
  steward_.emplace("steward", [this] { return tick(); }, &core_.crew.bells().steward);
  ports_.emplace("ports", [this] { return port_watch_.step(); });
}

// The workers stop first, since they read what waiting control threads own. Whatever is then
// half done is as after a crash, which every step is made to survive.
void Daemon::interrupt() {
  core_.crew.set_serving(false);
  runtime_.stop();
  core_.waiter.abandon();
}

Daemon::~Daemon() {
  interrupt();
  api_.reset();
  watcher_.reset();
  tidier_.reset();
  advertising_.reset();
  watch_.reset();
  notifier_.stop();
  steward_.reset();
  committer_.reset();
  try {
    core_.committer.step();  // a RELEASE has no reply that would have waited for the disk
  } catch (const Error& failure) {
    log::error("{}", failure.what());
  }
}

void Daemon::serve(const Proposal& file) {
  core_.configurator.resume(first_network_, server_duid(settings_.duid, store_, core_.committer),
                            file);
  desk_.start(file);
  check_interfaces(first_network_, runtime_, warnings_);
  core_.crew.set_serving(true);
  watcher_.emplace(kernel_interfaces(runtime_), first_network_,
                   [this](const Network& network) { follow(with_offloads(network, runtime_)); });
  watch_.emplace("watch", [this] { return core_.watch.step(); }, &core_.crew.bells().watch);
  advertising_.emplace("advertise", [this] { return advertiser_.step(); });
  tidier_.emplace("tidy", [this] {
    core_.configurator.tidy();
    core_.reclaimer.step();
    return 2s;
  });
  log::info("serving version {} with {} leases; the API is at {}",
            core_.publisher.current()->snapshot.version,
            core_.crew.count(Use::active) + core_.crew.count(Use::draining), settings_.socket);
}

void Daemon::follow(const Network& network) {
  try {
    core_.configurator.follow(network);
    check_interfaces(network, runtime_, warnings_);
    listener_.follow(network);
    guards_.follow(network);
    warnings_.clear("sockets");
  } catch (const Stopping&) {
    return;
  } catch (const Error& failure) {
    warnings_.raise("sockets", failure.what());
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

std::chrono::microseconds Daemon::commit() {
  const Committer::Outcome outcome = core_.committer.step();
  if (outcome != Committer::Outcome::disk_full)
    return outcome == Committer::Outcome::idle ? 500ms : 0ms;
  std::this_thread::sleep_for(250ms);
  return 0ms;
}

std::chrono::microseconds Daemon::tick() {
  core_.tick();
  if (auto news = clock_.news()) core_.committer.submit(std::move(*news));
  disk_watch_.step();
  report_declines();
  return 100ms;
}

// RFC 2131 §4.3.3: the operator should hear of it. A flood makes one line a minute.
void Daemon::report_declines() {
  const uint64_t declined = core_.crew.count(Use::declined);
  if (declined > declined_) {
    if (clock_.now() < declines_reported_at_ + 60) return;
    declines_reported_at_ = clock_.now();
    log::warning(
        "clients found addresses in use and declined them, {} so far; see leasectl leases --state "
        "declined",
        declined);
  }
  declined_ = declined;
}

api::Router Daemon::routes() {
  api::Router router;
  add_status_routes(router, core_, runtime_, warnings_, notifier_);
  events::add_events_route(router, core_);
  add_config_routes(router, core_, desk_);
  add_host_routes(router, core_, desk_);
  add_address_routes(router, core_);
  add_store_routes(router, store_);
  api::add_leases_route(
      router, store_, [this] { return clock_.skew(); },
      [this](Address address) -> std::optional<Prefix> {
        const auto edition = core_.publisher.current();
        const Subnet* subnet = edition ? edition->snapshot.topology->subnet_at(address) : nullptr;
        return subnet != nullptr ? std::optional(subnet->cidr) : std::nullopt;
      });
  return router;
}

}  // namespace leasehold
