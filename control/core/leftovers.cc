#include "control/core/leftovers.h"

#include <set>

#include "control/core/misfit_finder.h"
#include "lease-db/ranges.h"
#include "lease-db/store.h"

namespace leasehold {
namespace {

// Where a subnet's clients will be found: in what is kept of it, or else of its link.
Address anchor_of(const Subnet& subnet, std::span<const Range> kept) {
  const auto first_kept = [&](const Subnet& of) {
    const Range* first = first_overlap(kept, of.range);
    return first != nullptr ? std::max(of.range.first, first->first) : Address();
  };
  if (const Address own = first_kept(subnet)) return own;
  for (const Subnet* sibling : subnet.link->subnets(subnet.cidr.address.family())) {
    if (const Address address = first_kept(*sibling)) return address;
  }
  return subnet.range.first;
}

// Whether a lease's client was last heard on another link than covers its address, and so would be
// refused. One whose relay is in no subnet gets no answer at all.
bool is_off_its_link(Change row, const Topology& topology) {
  const Link* link = topology.subnet_or_stray(row.head().address).link;
  const Bytes relay = row.attribute(Attribute::relay);
  if (relay.empty()) return std::ranges::count(topology.attachments, link, &Attachment::link) == 0;
  const Subnet* wire = topology.subnet_at(relay.size() == 4 ? Address::v4(load_be32(relay.data()))
                                                            : Address::v6(relay.data()));
  return wire != nullptr && wire->link != link;
}

// The subnet or prefix pool that a lease lies in.
Range range_around(Prefix leased, const Topology& topology) {
  const Subnet& subnet = topology.subnet_or_stray(leased.address);
  for (const Pool& pool : subnet.pools) {
    if (pool.kind() == Kind::prefix && pool.range.contains(leased.address)) return pool.range;
  }
  return subnet.range.contains(leased.address) ? subnet.range : range_of(leased);
}

// Of the leases in `ranges` that pass the test: what they lie in.
template <class Predicate>
std::vector<Range> ranges_with(std::span<const Range> ranges, const Topology& topology,
                               const Store& store, Predicate passes) {
  std::set<Range> found;
  if (ranges.empty()) return {};
  store.scan_rows(ranges, [&](Seq, Change row) {
    const ChangeHead head = row.head();
    if (head.is_lease() && passes(row))
      found.insert(range_around({head.address, head.prefix_length}, topology));
    return true;
  });
  return merged({found.begin(), found.end()});
}

RetiredSubnet retired_from(const Subnet& subnet, Prefix cidr, std::span<const Range> kept) {
  RetiredSubnet retired{cidr, anchor_of(subnet, kept), subnet.link->name, subnet.identify_by_id,
                        subnet.server_id};
  for (const OptionSet::Entry& entry : subnet.options.entries()) {
    const Bytes value = subnet.options.value(entry);
    retired.options.push_back({entry.code, Buffer(value.begin(), value.end()), entry.always});
  }
  return retired;
}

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
    if (!covers(kept, subnet.range))
      leftovers.retired.push_back(retired_from(subnet, subnet.cidr, kept));
    for (const Pool& pool : subnet.pools) {
      if (pool.kind() != Kind::prefix || covers(kept, pool.range)) continue;
      leftovers.retired.push_back(retired_from(subnet, prefix_of(pool.range), kept));
    }
  }
  return leftovers;
}

Leftovers strand(Leftovers leftovers, const Topology& before, const Topology& after,
                 const Store& store) {
  for (const Range range :
       ranges_with(std::array{Range::everything()}, after, store, [&](Change row) {
         return is_off_its_link(row, after) && !is_off_its_link(row, before);
       })) {
    leftovers.stranded.push_back(range);
  }
  leftovers.stranded = merged(std::move(leftovers.stranded));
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
  std::set<const Link*> inhabited;
  const MisfitFinder finder(topology);
  store.scan_rows(merged(std::move(ranges)), [&](Seq, Change row) {
    const ChangeHead head = row.head();
    if (head.state == State::ended) return true;
    const Prefix leased{head.address, head.prefix_length};
    if (finder.is_misfit(leased)) needed.blocked.push_back(range_of(leased));
    const Subnet* subnet = topology.subnet_at(head.address);
    if (subnet != nullptr && subnet->retired) inhabited.insert(subnet->link);
    return true;
  });
  needed.blocked = merged(std::move(needed.blocked));
  needed.stranded = ranges_with(leftovers.stranded, topology, store,
                                [&](Change row) { return is_off_its_link(row, topology); });

  // A link's retired subnets go together: one without leases may hold the relay of the others.
  std::set<Prefix> wanted;
  for (const Subnet& subnet : topology.subnets) {
    if (subnet.retired && inhabited.contains(subnet.link)) wanted.insert(subnet.cidr);
  }
  // Of two with one prefix, the later holds the settings that its leases last had.
  for (auto subnet = leftovers.retired.rbegin(); subnet != leftovers.retired.rend(); ++subnet) {
    if (wanted.erase(subnet->cidr) != 0) needed.retired.push_back(*subnet);
  }
  std::ranges::reverse(needed.retired);
  return needed;
}

}  // namespace leasehold
