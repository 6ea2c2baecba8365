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

DrainScan scan_rows(const Store& store, const Topology& topology, std::span<const Range> ranges) {
  DrainScan found;
  store.scan_rows(ranges, [&](Seq, Change row) {
    const ChangeHead head = row.head();
    if (head.state != State::draining) return true;
    const Subnet& subnet = topology.subnet_or_stray(head.address);
    DrainStats::Tally& tally = found.by_subnet[subnet.cidr];
    if (tally.leases++ == 0) tally.extent.first = head.address;
    tally.extent.last = range_of({head.address, head.prefix_length}).last;
    tally.until = std::max(tally.until, head.ends);
    tally.retired = subnet.retired;
    ++found.count;
    return true;
  });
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

  // While their number only falls, the rest lie where they lay.
  const Topology& topology = *published->snapshot.topology;
  DrainScan found;
  if (is_same_snapshot && draining < count_)
    found = scan_rows(store_, topology, extents_of(found_));
  if (found.count < draining) found = scan_rows(store_, topology, std::array{Range::everything()});
  serial_ = published->snapshot.serial;
  count_ = found.count;
  return found_ = std::move(found.by_subnet);
}

}  // namespace leasehold::server
