#include "control/daemon/pool_claimer.h"

#include "control/sys/log.h"

namespace leasehold::daemon {

namespace {

std::vector<Range> pools_of(const config::Config& config) {
  std::vector<Range> pools;
  for (const config::SubnetConfig& subnet : config.subnets) {
    for (const config::PoolConfig& pool : subnet.pools) pools.push_back(pool.range);
  }
  return pools;
}

}  // namespace

PoolClaimer::PoolClaimer(server::Server& server, cluster::PoolClaim& claim)
    : server_(server), claim_(claim) {
  server_.add_observer(*this);
}

PoolClaimer::~PoolClaimer() { server_.remove_observer(*this); }

void PoolClaimer::check(const config::Config& next) { claim_.widen(pools_of(next)); }

void PoolClaimer::narrow() {
  const std::pair basis(server_.file_version(), server_.count(Use::draining));
  if (basis == claimed_for_ && !claim_.has_grown()) return;
  try {
    server_.between_changes([&] {
      std::vector<Range> kept = pools_of(*server_.config());
      const uint64_t draining = server_.count(Use::draining);
      uint64_t stored = 0;
      for (const auto& [subnet, tally] : server_.draining()) {
        kept.push_back(tally.extent);
        stored += tally.leases;
      }
      if (stored < draining) return;  // the store has yet to hear of some
      claim_.narrow(std::move(kept));
      claimed_for_ = basis;
    });
  } catch (const server::ChangeRejected& rejection) {
    log::debug("the claim on the pools stays as it is: {}", rejection.what());
  }
}

}  // namespace leasehold::daemon
