#include "control/server/server.h"

#include "control/sys/log.h"

namespace leasehold::server {

namespace {

void log_impact(const ApplyResult& result) {
  if (result.impact.displaced == 0) return;
  log::warning("version {} no longer has a pool or reservation for {} of the leases; they {}",
               result.version, result.impact.displaced,
               result.removal == config::Removal::revoke ? "are revoked" : "drain");
}

}  // namespace

Server::Server(Store& store, StoreIndex& index, const Clock& clock,
               const ServerParameters& parameters)
    : store_(store),
      index_(index),
      clock_(clock),
      tables_(parameters.tables
                  ? parameters.tables
                  : std::make_shared<LeaseTables>(parameters.worker_pool, store, clock)),
      committer_(store, workers_, publisher_, clock, blocker_, parameters.commit),
      withholding_(store, workers_, committer_),
      configurator_(store, committer_, publisher_, withholding_, clock,
                    parameters.worker_pool.workers, parameters.started_with),
      decisions_(workers_, parameters.worker_pool.seed),
      neighbours_(*this, workers_, reclaimer_, parameters.neighbours) {
  blocker_.set_stepping(parameters.step_threads);
  publisher_.withheld = [this] { return withholding_.terms(); };
  publisher_.observations = [this] { return neighbours_.marks(); };
  configurator_.observation_of = [this](Address address) { return neighbours_.find(address); };
}

void Server::tick() {
  workers_.supply_memory();
  if (workers_.is_serving() && expires_) workers_.expire(clock_.now());
}

void Server::stop_changes() {
  const std::scoped_lock lock(changes_);
  takes_changes_ = false;
}

std::shared_lock<std::shared_mutex> Server::admit_change() {
  std::shared_lock lock(changes_);
  if (!takes_changes_) throw sys::Stopping();
  return lock;
}

ApplyResult Server::apply(const CandidateConfig& candidate) {
  const auto admitted = admit_change();
  ApplyResult result = configurator_.apply(candidate);
  if (!candidate.terms.is_dry_run) log_impact(result);
  return result;
}

ApplyResult Server::change_hosts(const HostChange& change) {
  const auto admitted = admit_change();
  ApplyResult result = configurator_.change_hosts(change);
  if (!change.terms.is_dry_run) log_impact(result);
  return result;
}

ApplyResult Server::switch_boot(const BootChange& change) {
  const auto admitted = admit_change();
  return configurator_.switch_boot(change);
}

void Server::answer_leasequeries(const LeasequeryHandler& answer) {
  for (unsigned worker = 0; worker < workers_.size(); ++worker) {
    Channel& channel = workers_.channel(worker);
    for (size_t left = channel.leasequeries.read_available(); left != 0; --left) {
      channel.leasequeries.consume_one([&](const FrameCopy& query) {
        if (const auto answered = answer(query.view())) {
          channel.answers.push(*answered);
          channel.worker.signal();
        }
      });
    }
  }
}

}  // namespace leasehold::server
