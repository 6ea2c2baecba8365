#include "control/core/drain_survey.h"

#include "control/core/leftovers.h"
#include "lease-db/ranges.h"
#include "lease-db/store.h"

namespace leasehold {
namespace {

struct Finding {
  DrainSurvey::BySubnet by_subnet;
  uint64_t count = 0;
};

Finding survey(const Store& store, const Topology& topology, std::span<const Range> ranges) {
  Finding found;
  store.scan_rows(ranges, [&](Seq, Change row) {
    const ChangeHead head = row.head();
    if (head.state != State::draining) return true;
    const Subnet& subnet = topology.subnet_or_stray(head.address);
    DrainSurvey::Tally& tally = found.by_subnet[subnet.cidr];
    if (tally.leases++ == 0) tally.extent.first = head.address;
    tally.extent.last = range_of({head.address, head.prefix_length}).last;
    tally.until = std::max(tally.until, head.ends);
    tally.retired = subnet.retired;
    ++found.count;
    return true;
  });
  return found;
}

std::vector<Range> extents_of(const DrainSurvey::BySubnet& by_subnet) {
  std::vector<Range> extents;
  for (const auto& [subnet, tally] : by_subnet) extents.push_back(tally.extent);
  return merged(std::move(extents));
}

}  // namespace

DrainSurvey::BySubnet DrainSurvey::take() {
  const uint64_t draining = crew_.count(Use::draining);
  const auto edition = publisher_.current();
  if (draining == 0 || !edition) return {};
  const std::scoped_lock lock(mutex_);
  const bool is_same_snapshot = edition->snapshot.serial == serial_;
  if (is_same_snapshot && draining == count_) return found_;

  // While their number only falls, the rest lie where they lay.
  const Topology& topology = *edition->snapshot.topology;
  Finding found;
  if (is_same_snapshot && draining < count_) found = survey(store_, topology, extents_of(found_));
  if (found.count < draining) found = survey(store_, topology, std::array{Range::everything()});
  serial_ = edition->snapshot.serial;
  count_ = found.count;
  return found_ = std::move(found.by_subnet);
}

}  // namespace leasehold
