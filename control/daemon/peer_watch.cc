#include "control/daemon/peer_watch.h"

#include "control/sys/log.h"

namespace leasehold::daemon {
namespace {

using namespace std::chrono_literals;

// After an outage the other nodes come back one by one, and they have renewed leases that are over
// by this node's store.
constexpr auto longest_wait_to_expire = 5s;

}  // namespace

PeerWatch::PeerWatch(server::Server& server, cluster::Peers& peers)
    : server_(server), peers_(peers) {
  const server::OtherNodes others = peers_.read().others;
  has_dead_peer_ = !others.dead.empty();
  server_.begin_withholding(others);
  server_.set_expiring(false);
}

std::chrono::microseconds PeerWatch::step() {
  cluster::Peers::Report report = peers_.read();
  try {
    if (!report.changes.empty()) {
      replay(server_, std::move(report.changes));
      peers_.acknowledge();
      return 0ms;
    }
    server_.follow(report.others);
  } catch (const server::ChangeRejected& full_disk) {
    log::debug("the other nodes are not followed: {}", full_disk.what());
    return 1s;
  }
  has_dead_peer_ = !report.others.dead.empty();
  if (!has_dead_peer_ || std::chrono::steady_clock::now() > began_ + longest_wait_to_expire)
    server_.set_expiring(true);
  return 200ms;
}

void replay(server::Server& server, std::vector<server::SpooledChange> changes) {
  log::info("taking in {} changes that were made without the cluster", changes.size());
  if (const size_t conflicts = server.replay(std::move(changes)); conflicts != 0) {
    log::warning(
        "{} of them grant addresses that other machines hold here; was a node declared dead while "
        "it ran?",
        conflicts);
  }
}

}  // namespace leasehold::daemon
