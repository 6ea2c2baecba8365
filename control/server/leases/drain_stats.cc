#include "control/server/leases/drain_stats.h"

#include "base/ranges.h"
#include "control/server/versions/publisher.h"
#include "control/server/versions/retained_ranges.h"
#include "control/server/worker_pool.h"
#include "lease-db/store.h"

namespace leasehold::server {
namespace {

struct DrainScan {
  DrainStats::BySubnet by_subnet;
  uint64_t count = 0;
};

// The pools and the reservations, sorted and disjoint.
std::vector<Range> managed_ranges(const Snapshot& snapshot) {
  std::vector<Range> ranges;
  for (const Subnet& subnet : snapshot.topology->subnets) {
    // In a new pair every other address drains, and each would be a run of its own.
    if (subnet.retired || snapshot.topology->share != PairShare::all) continue;
    for (const Pool& pool : subnet.pools) ranges.push_back(pool.range);
  }
  snapshot.hosts->for_each([&](const Host& host) {
    host.for_each_reservation([&](Prefix reserved) { ranges.push_back(range_of(reserved)); });
  });
  return merged(std::move(ranges));
}

bool continues(Range run, Address next, std::span<const Range> managed) {
  const Range gap{Address(run.last.bits() + 1), Address(next.bits() - 1)};
  return run.last.family() == next.family() && (gap.last < gap.first || !overlaps(managed, gap));
}

// The leases come in order of address.
void add_to_runs(std::vector<DrainStats::Run>& runs, const ChangeHead& lease,
                 std::span<const Range> managed) {
  if (runs.empty() || !continues(runs.back().range, lease.address, managed))
    runs.push_back({.range = {lease.address}});
  DrainStats::Run& run = runs.back();
  run.range.last = range_of({lease.address, lease.prefix_length}).last;
  run.until = std::max(run.until, lease.ends);
  ++run.leases;
}

DrainStats::Tally tally_of(std::vector<DrainStats::Run> runs, const Topology& topology) {
  DrainStats::Tally tally{.extent = {runs.front().range.first, runs.back().range.last},
                          .retired = topology.subnet_or_stray(runs.back().range.first).retired};
  for (const DrainStats::Run& run : runs) {
    tally.leases += run.leases;
    tally.until = std::max(tally.until, run.until);
  }
  tally.runs = std::make_shared<std::vector<DrainStats::Run>>(std::move(runs));
  return tally;
}

DrainScan scan_rows(const Store& store, const Topology& topology, std::span<const Range> managed,
                    std::span<const Range> ranges) {
  std::map<Prefix, std::vector<DrainStats::Run>> by_subnet;
  DrainScan found;
  store.scan_rows(ranges, [&](Seq, Change row) {
    const ChangeHead head = row.head();
    if (head.state != State::draining) return true;
    add_to_runs(by_subnet[topology.subnet_or_stray(head.address).cidr], head, managed);
    ++found.count;
    return true;
  });
  for (auto& [cidr, runs] : by_subnet) found.by_subnet[cidr] = tally_of(std::move(runs), topology);
  return found;
}

std::vector<Range> extents_of(const DrainStats::BySubnet& by_subnet) {
  std::vector<Range> extents;
  for (const auto& [subnet, tally] : by_subnet) extents.push_back(tally.extent);
  return merged(std::move(extents));
}

}  // namespace

DrainStats::BySubnet DrainStats::take() {
  const uint64_t draining = worker_pool_.count(Use::draining);
  const auto published = publisher_.current();
  if (draining == 0 || !published) return {};
  const std::scoped_lock lock(mutex_);
  const bool is_same_snapshot = published->snapshot.serial == serial_;
  if (is_same_snapshot && draining == count_) return found_;
  if (!is_same_snapshot) managed_ = managed_ranges(published->snapshot);

  // While their number only falls, the rest lie where they lay.
  const Topology& topology = *published->snapshot.topology;
  DrainScan found;
  if (is_same_snapshot && draining < count_)
    found = scan_rows(store_, topology, managed_, extents_of(found_));
  if (found.count < draining)
    found = scan_rows(store_, topology, managed_, std::array{Range::everything()});
  serial_ = published->snapshot.serial;
  count_ = found.count;
  return found_ = std::move(found.by_subnet);
}

}  // namespace leasehold::server
