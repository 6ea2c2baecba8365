#include "control/daemon/term.h"

#include <random>

#include "control/cluster/office.h"
#include "control/core/host_checks.h"
#include "control/core/server_duid.h"
#include "control/daemon/core_routes.h"
#include "control/daemon/port_watch.h"
#include "control/daemon/watchdog.h"
#include "control/log/log.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;

uint64_t random_seed() {
  std::random_device random;
  return uint64_t{random()} << 32 | random();
}

std::vector<Range> pools_of(const Config& config) {
  std::vector<Range> pools;
  for (const SubnetConfig& subnet : config.subnets) {
    for (const PoolConfig& pool : subnet.pools) pools.push_back(pool.range);
  }
  return pools;
}

}  // namespace

Term::Term(const Premises& premises, cluster::Office* office)
    : premises_(premises),
      office_(office),
      core_(premises.store, premises.index, premises.clock,
            {.crew = {premises.running.server.workers, random_seed()},
             .commit = {.replicator = office != nullptr ? &office->writer : nullptr}}),
      disk_watch_(premises.store, core_.committer, premises.warnings,
                  premises.running.server.data_dir),
      routes_(core_routes(core_, desk_, premises, &notifier_)) {
  listener_.emplace(prober_, std::bind_front(&Watch::seen, &core_.watch),
                    std::bind_front(&Watch::answered, &core_.watch));
  listener_->follow(first_network_);
  core_.watch.set_prober(&prober_);
  if (office == nullptr) return;
  core_.configurator.claim = [office](const Config& next) { office->claim.widen(pools_of(next)); };
}

Term::~Term() = default;

void Term::begin() {
  std::vector<Service*> services;
  for (unsigned worker = 0; worker < core_.crew.size(); ++worker)
    services.push_back(&core_.crew.service(worker));
  premises_.runtime.start(services);
  tick();  // no lease may be stored before the clock that it runs on
  committer_.emplace(core_);
  steward_.emplace("steward", vital("steward", [this] { return tick(); }),
                   &core_.crew.bells().steward);
}

void Term::serve(const Proposal& file) {
  const ServerConfig& settings = premises_.running.server;
  const bool has_the_say = office_ == nullptr || office_->is_founding;
  core_.configurator.resume(
      first_network_, server_duid(settings.duid, has_the_say, premises_.store, core_.committer),
      file, premises_.clock.take_gap());
  take_up_configuration(file);
  if (!settings.dnsmasq.lease_file.empty()) keep_lease_file(settings.dnsmasq.lease_file);
  core_.crew.set_serving(true);
  start_duties();
  log::info("serving version {} with {} leases; the API is at {}",
            core_.publisher.current()->snapshot.version,
            core_.crew.count(Use::active) + core_.crew.count(Use::draining), settings.socket);
  for (const UnknownHolders::Period& period : core_.configurator.probing()) {
    log::info("addresses are probed before they are offered, for {} s, because {}",
              period.until - core_.clock.now(), explanation(period.cause));
  }
  for (const std::string& warning : idle_reservations(core_.publisher.current()->snapshot))
    log::warning("{}", warning);
}

void Term::start_duties() {
  watcher_.emplace(
      [this] { return premises_.kernel_interfaces(); }, first_network_,
      [this](const Network& network) { follow(with_offloads(network, premises_.runtime)); });
  watch_.emplace("watch", [this] { return core_.watch.step(); }, &core_.crew.bells().watch);
  advertising_.emplace("advertise", [&advertiser = advertiser_.emplace(core_, premises_.warnings)] {
    return advertiser.step();
  });
  tidier_.emplace("tidy", [this] { return tidy(); });
  responding_.emplace(
      "leasequery",
      [this] {
        responder_.step();
        return 1s;
      },
      &core_.crew.bells().leasequery);
  if (!dnsmasq_files_.has_files()) return;
  following_files_.emplace("dnsmasq", [this] {
    dnsmasq_files_.step(50ms);
    return 0ms;
  });
}

// A node's file may be stale, so a cluster takes it only while it has nothing else to serve.
void Term::take_up_configuration(const Proposal& file) {
  if (office_ == nullptr) return desk_.start(file);
  const auto claim = [&] { office_->claim.widen(pools_of(*core_.configurator.config())); };
  if (office_->is_founding || core_.configurator.file_version() == 0) {
    desk_.start(file);
  } else {
    desk_.pass_over(file);
  }
  try {
    claim();
  } catch (const Refused&) {
    desk_.apply(file);
    claim();
  }
}

void Term::keep_lease_file(const std::string& path) {
  events::LeaseFile& file = lease_file_.emplace(core_, premises_.warnings, path);
  lease_filing_.emplace("lease-file", [&file] { return file.step(); });
}

// The workers stop first, since they read what waiting control threads own. Whatever is then
// half done is as after a crash, which every step is made to survive.
void Term::interrupt() {
  std::call_once(interrupted_, [&] {
    core_.crew.set_serving(false);
    premises_.runtime.stop();
    core_.waiter.abandon();
  });
}

void Term::stop_consumers() {
  const std::scoped_lock lock(requests_);
  takes_requests_ = false;
  notifier_.stop();
}

void Term::end() {
  interrupt();
  watcher_.reset();
  following_files_.reset();
  responding_.reset();
  tidier_.reset();
  lease_filing_.reset();
  advertising_.reset();
  advertiser_.reset();
  watch_.reset();
  listener_.reset();
  stop_consumers();
  steward_.reset();
  committer_.reset();
  try {
    core_.committer.step();  // a RELEASE has no reply that would have waited for the disk
    if (lease_file_ && office_ == nullptr) lease_file_->step();  // a successor is not kept waiting
  } catch (const Stopping&) {
    return;
  } catch (const Error& failure) {
    log::error("{}", failure.what());
  }
}

void Term::reload(const std::function<Proposal()>& read) {
  const std::shared_lock lock(requests_);
  if (takes_requests_) desk_.reload(read);
  dnsmasq_files_.reread();
}

api::Response Term::handle(const std::string& route, const api::Request& request) {
  const std::shared_lock lock(requests_);
  if (takes_requests_ || request.method == "GET") return routes_.handler(route)(request);
  return api::error_response(503, Stopping().what());
}

void Term::follow(const Network& network) {
  try {
    core_.configurator.follow(network);
    if (listener_) listener_->follow(network);
    premises_.warnings.clear("listener");
  } catch (const Stopping&) {
    return;
  } catch (const Error& failure) {
    premises_.warnings.raise("listener", failure.what());
  }
}

std::chrono::microseconds Term::tick() {
  if (office_ != nullptr) follow_mandate();
  core_.tick();
  if (auto news = premises_.clock.news()) core_.committer.submit(std::move(*news));
  disk_watch_.step();
  report_declines();
  return 100ms;
}

// The workers watch the deadline themselves, since they may wake from a pause before this thread.
// The clock is read first, so that a pause between the two readings makes the deadline earlier.
void Term::follow_mandate() {
  const int64_t now_ms = premises_.clock.now_ms();
  const std::chrono::milliseconds left = office_->mandate.time_left();
  core_.crew.answer_until(static_cast<Seconds>((now_ms + left.count()) / 1000));
  if (left == 0ms) interrupt();
}

std::chrono::microseconds Term::tidy() {
  core_.configurator.tidy();
  core_.reclaimer.step();
  core_.index.step();
  if (office_ != nullptr) narrow_claim();
  return 2s;
}

// A range that has left the pools stays claimed while leases drain in it.
void Term::narrow_claim() {
  const std::pair basis(core_.configurator.file_version(), core_.crew.count(Use::draining));
  if (basis == claimed_for_ && !office_->claim.has_grown()) return;
  try {
    core_.configurator.between_changes([&] {
      std::vector<Range> kept = pools_of(*core_.configurator.config());
      const uint64_t draining = core_.crew.count(Use::draining);
      uint64_t stored = 0;
      for (const auto& [subnet, tally] : core_.draining.take()) {
        kept.push_back(tally.extent);
        stored += tally.leases;
      }
      if (stored < draining) return;  // the store has yet to hear of some
      office_->claim.narrow(std::move(kept));
      claimed_for_ = basis;
    });
  } catch (const Refused& refusal) {
    log::debug("the claim on the pools stays as it is: {}", refusal.what());
  }
}

// RFC 2131 §4.3.3: the operator should hear of it. A flood makes one line a minute.
void Term::report_declines() {
  const uint64_t declined = core_.crew.count(Use::declined);
  if (declined > declined_) {
    if (core_.clock.now() < declines_reported_at_ + 60) return;
    declines_reported_at_ = core_.clock.now();
    log::warning(
        "clients found addresses in use and declined them, {} so far; see leasectl leases --state "
        "declined",
        declined);
  }
  declined_ = declined;
}

}  // namespace leasehold
