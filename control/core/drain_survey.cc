#include "control/core/drain_survey.h"

#include "lease-db/store.h"

namespace leasehold {

DrainSurvey::BySubnet DrainSurvey::take() {
  const uint64_t draining = crew_.count(Use::draining);
  const auto edition = publisher_.current();
  if (draining == 0 || !edition) return {};
  const std::scoped_lock lock(mutex_);
  if (edition->snapshot.serial == serial_ && draining == count_) return found_;

  BySubnet found;
  uint64_t count = 0;
  store_.scan_rows(Range::everything(), [&](Seq, Change row) {
    const ChangeHead head = row.head();
    if (head.state != State::draining) return true;
    const Subnet& subnet = edition->snapshot.topology->subnet_or_stray(head.address);
    Tally& tally = found[subnet.cidr];
    if (tally.leases++ == 0) tally.extent.first = head.address;
    tally.extent.last = range_of({head.address, head.prefix_length}).last;
    tally.until = std::max(tally.until, head.ends);
    tally.retired = subnet.retired;
    ++count;
    return true;
  });
  serial_ = edition->snapshot.serial;
  count_ = count;
  return found_ = std::move(found);
}

}  // namespace leasehold
