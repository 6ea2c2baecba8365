#include "control/server/neighbours/reclaimer.h"

#include <utility>

#include "base/ranges.h"
#include "control/config/compile.h"
#include "lease-db/store.h"

namespace leasehold::server {
namespace {

constexpr Seconds rounds_per_period = 4;
constexpr Seconds longest_pause = 300;

// 0 for never, as for a reserved address.
Seconds reclaim_after(const Snapshot& snapshot, Address address) {
  const Pool* pool = snapshot.place({address, 0}).pool;
  return pool != nullptr ? pool->reclaim_after : 0;
}

template <class Visitor>
void for_each_reclaiming(const Topology& topology, Visitor visit) {
  for (const Subnet& subnet : topology.subnets) {
    for (const Pool& pool : subnet.pools) {
      if (pool.reclaim_after != 0) visit(pool);
    }
  }
}

}  // namespace

void Reclaimer::step() {
  const auto published = publisher_.current();
  if (!published || !worker_pool_.is_serving()) return;
  const std::vector<EndLeases::Target> silent = take_silent(published->snapshot);
  if (!silent.empty())
    worker_pool_.command([&](unsigned) { return EndLeases{silent, Event::revoked}; });
  if (is_round_due(*published->snapshot.topology)) start_round(list_leases(published->snapshot));
}

// A renewal since the listing has moved the lease's end, and the owner then leaves it alone.
std::vector<EndLeases::Target> Reclaimer::take_silent(const Snapshot& snapshot) {
  const std::scoped_lock lock(mutex_);
  std::vector<EndLeases::Target> targets;
  for (const Address address : std::exchange(newly_silent_, {})) {
    const auto found = leases_.find(address);
    const Seconds limit = reclaim_after(snapshot, address);
    if (found == leases_.end() || limit == 0 || found->second.silent_for <= limit) continue;
    targets.push_back({address, found->second.mac, found->second.ends});
    leases_.erase(found);
  }
  return targets;
}

bool Reclaimer::is_round_due(const Topology& topology) {
  Seconds pause = longest_pause;
  bool is_wanted = false;
  for_each_reclaiming(topology, [&](const Pool& pool) {
    pause = std::min(pause, pool.reclaim_after / rounds_per_period);
    is_wanted = true;
  });
  const std::scoped_lock lock(mutex_);
  if (!is_wanted) return !leases_.empty();
  return to_probe_.empty() && clock_.now() > round_started_ + pause;
}

std::map<Address, Reclaimer::Lease> Reclaimer::list_leases(const Snapshot& snapshot) const {
  std::vector<Range> ranges;
  for_each_reclaiming(*snapshot.topology, [&](const Pool& pool) { ranges.push_back(pool.range); });
  std::map<Address, Lease> leases;
  if (ranges.empty()) return leases;
  store_.scan_rows(merged(std::move(ranges)), [&](Seq, Change row) {
    const ChangeHead head = row.head();
    if (head.is_lease() && head.prefix_length == 0 && reclaim_after(snapshot, head.address) != 0)
      leases.emplace_hint(leases.end(), head.address, Lease{head.mac, head.ends});
    return true;
  });
  return leases;
}

void Reclaimer::start_round(std::map<Address, Lease> leases) {
  round_started_ = clock_.now();
  const std::scoped_lock lock(mutex_);
  to_probe_.clear();
  for (auto& [address, lease] : leases) {
    const auto known = leases_.find(address);
    if (known != leases_.end() && known->second.mac == lease.mac &&
        known->second.ends == lease.ends)
      lease = known->second;
    to_probe_.push_back(address);
  }
  leases_.swap(leases);
  worker_pool_.wakeups().neighbours.signal();
}

std::optional<Address> Reclaimer::next_to_probe() {
  const std::scoped_lock lock(mutex_);
  if (to_probe_.empty()) return std::nullopt;
  const Address address = to_probe_.back();
  to_probe_.pop_back();
  return address;
}

void Reclaimer::note_silence(Address address) {
  const std::scoped_lock lock(mutex_);
  const auto found = leases_.find(address);
  if (found == leases_.end()) return;
  Lease& lease = found->second;
  if (lease.silent_since == 0) lease.silent_since = clock_.now();
  lease.silent_for = clock_.now() - lease.silent_since;
  newly_silent_.push_back(address);
}

void Reclaimer::start_count_again(Address address) {
  const std::scoped_lock lock(mutex_);
  const auto found = leases_.find(address);
  if (found != leases_.end()) found->second.silent_since = found->second.silent_for = 0;
}

}  // namespace leasehold::server
