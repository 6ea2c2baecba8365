#include "control/daemon/pool_claimer.h"

#include "control/sys/log.h"

namespace leasehold::daemon {

namespace {

// However many hosts there are and however often they change, listing them takes little of a core.
constexpr int rest_per_publication = 20;

}  // namespace

PoolClaimer::PoolClaimer(server::Server& server, cluster::PoolClaim& claim,
                         cluster::OtherClusters& others)
    : server_(server), claim_(claim), checker_(server, others) {
  server_.add_observer(*this);
}

PoolClaimer::~PoolClaimer() { server_.remove_observer(*this); }

void PoolClaimer::check(const config::Config& next) { claim_.widen(pools_of(next)); }

void PoolClaimer::publish_reservations() {
  const auto began = std::chrono::steady_clock::now();
  const auto published = server_.published();
  const Snapshot& snapshot = published->snapshot;
  if (began < next_publication_ ||
      (snapshot.version == published_version_ && snapshot.hosts == published_hosts_.lock()))
    return;
  std::vector<Address> reserved;
  snapshot.hosts->for_each([&](const Host& host) {
    for (const Address address : host.addresses) {
      if (is_given_out(address, snapshot)) reserved.push_back(address);
    }
  });
  next_publication_ = began + rest_per_publication * (std::chrono::steady_clock::now() - began);
  claim_.reservations.publish(reserved);
  published_version_ = snapshot.version;
  published_hosts_ = snapshot.hosts;
}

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
