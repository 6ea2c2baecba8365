#include "control/core/leftovers.h"

#include <set>

#include "lease-db/store.h"

namespace leasehold {
namespace {

bool covers(std::span<const Range> sorted, Range range) {
  const auto next = std::ranges::lower_bound(sorted, range.first, {}, &Range::last);
  return next != sorted.end() && next->contains(range);
}

bool overlaps(std::span<const Range> sorted, Range range) {
  const auto next = std::ranges::lower_bound(sorted, range.first, {}, &Range::last);
  return next != sorted.end() && next->overlaps(range);
}

RetiredSubnet retired_from(const Subnet& subnet, Prefix cidr) {
  RetiredSubnet retired{cidr, subnet.range.first, subnet.link->name, subnet.identify_by_id,
                        subnet.server_id};
  for (const OptionSet::Entry& entry : subnet.options.entries()) {
    const Bytes value = subnet.options.value(entry);
    retired.options.push_back({entry.code, Buffer(value.begin(), value.end()), entry.always});
  }
  return retired;
}

// The table is keyed by a prefix's first address, so it cannot see such an overlap by itself.
class MisfitFinder {
 public:
  explicit MisfitFinder(const Topology& topology) : topology_(topology) {
    for (const Subnet& subnet : topology.subnets) {
      if (!subnet.retired) all_.push_back(subnet.range);
      for (const Pool& pool : subnet.pools) {
        if (pool.kind() == Kind::prefix) prefix_pools_.push_back(pool.range);
      }
    }
    all_.insert(all_.end(), prefix_pools_.begin(), prefix_pools_.end());
    all_ = merged(std::move(all_));
    prefix_pools_ = merged(std::move(prefix_pools_));
  }

  bool is_misfit(Prefix leased) const {
    if (!overlaps(leased.length == 0 ? prefix_pools_ : all_, range_of(leased))) return false;
    return topology_.subnet_or_stray(leased.address).pool_of(leased) == nullptr;
  }

 private:
  const Topology& topology_;
  std::vector<Range> all_;
  std::vector<Range> prefix_pools_;
};

}  // namespace

std::vector<Range> merged(std::vector<Range> ranges) {
  std::ranges::sort(ranges);
  std::vector<Range> result;
  for (const Range range : ranges) {
    if (result.empty() || !result.back().overlaps(range)) result.push_back(range);
    result.back().last = std::max(result.back().last, range.last);
  }
  return result;
}

Leftovers retire(Leftovers leftovers, const Topology& before, std::span<const SubnetConfig> after) {
  std::vector<Range> kept;
  for (const SubnetConfig& subnet : after) {
    kept.push_back(subnet.cidr.range());
    for (const PoolConfig& pool : subnet.pools) kept.push_back(pool.range);
  }
  kept = merged(std::move(kept));
  for (const Subnet& subnet : before.subnets) {
    if (subnet.retired) continue;
    if (!covers(kept, subnet.range)) leftovers.retired.push_back(retired_from(subnet, subnet.cidr));
    for (const Pool& pool : subnet.pools) {
      if (pool.kind() != Kind::prefix || covers(kept, pool.range)) continue;
      leftovers.retired.push_back(retired_from(subnet, prefix_of(pool.range)));
    }
  }
  return leftovers;
}

Leftovers still_needed(const Leftovers& leftovers, const Topology& topology, const Store& store,
                       bool search_everything) {
  std::vector<Range> ranges = leftovers.blocked;
  for (const RetiredSubnet& subnet : leftovers.retired) ranges.push_back(subnet.cidr.range());
  if (search_everything) {  // IPv4 has no prefixes
    ranges.push_back({Address(Address::v4(0xffffffff).bits() + 1), Range::everything().last});
  }

  Leftovers needed;
  std::set<Prefix> inhabited;
  const MisfitFinder finder(topology);
  store.scan_rows(merged(std::move(ranges)), [&](Seq, Change row) {
    const ChangeHead head = row.head();
    if (head.state == State::ended) return true;
    const Prefix leased{head.address, head.prefix_length};
    if (finder.is_misfit(leased)) needed.blocked.push_back(range_of(leased));
    const Subnet* subnet = topology.subnet_at(head.address);
    if (subnet != nullptr && subnet->retired) inhabited.insert(subnet->cidr);
    return true;
  });
  needed.blocked = merged(std::move(needed.blocked));
  // Of two with one prefix, the later holds the settings that its leases last had.
  for (auto subnet = leftovers.retired.rbegin(); subnet != leftovers.retired.rend(); ++subnet) {
    if (inhabited.erase(subnet->cidr) != 0) needed.retired.push_back(*subnet);
  }
  std::ranges::reverse(needed.retired);
  return needed;
}

}  // namespace leasehold
