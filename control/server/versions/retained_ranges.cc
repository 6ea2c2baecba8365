#include "control/server/versions/retained_ranges.h"

#include <map>
#include <set>

#include "base/ranges.h"
#include "control/config/schema.h"
#include "dataplane/leases/client.h"
#include "lease-db/store.h"

namespace leasehold::server {
namespace {

// Where a removed subnet's clients will be found: in what is kept of it, or else of its link.
class Anchors {
 public:
  explicit Anchors(std::span<const Range> kept) : kept_(kept) {}

  Address of(const Subnet& subnet) {
    if (const Address own = first_kept(subnet)) return own;
    const auto siblings = subnet.link->subnets(subnet.cidr.address.family());
    const auto [shared, is_new] = by_first_sibling_.try_emplace(siblings.front());
    for (size_t i = 0; is_new && i < siblings.size() && !shared->second; ++i)
      shared->second = first_kept(*siblings[i]);
    return shared->second ? shared->second : subnet.range.first;
  }

 private:
  Address first_kept(const Subnet& subnet) const {
    const Range* first = first_overlap(kept_, subnet.range);
    return first != nullptr ? std::max(subnet.range.first, first->first) : Address();
  }

  std::span<const Range> kept_;
  std::map<const Subnet*, Address> by_first_sibling_;
};

// Tells whether a lease's client was last heard on another link than covers its address, and so
// would be refused. One whose relay is in no subnet gets no answer at all.
auto off_link_test(const Topology& topology) {
  std::set<const Link*> attached;
  for (const Attachment& attachment : topology.attachments) attached.insert(attachment.link);
  return [&topology, attached = std::move(attached)](Change row) {
    const Link* link = topology.subnet_or_stray(row.head().address).link;
    const Address relay = relay_address(row.attribute(Attribute::relay));
    const Subnet* wire = relay ? topology.subnet_at(relay) : nullptr;
    if (!relay && !row.head().address.is_v4())
      wire = topology.subnet_named(row.attribute(Attribute::circuit_id));
    if (!relay && wire == nullptr) return !attached.contains(link);
    return wire != nullptr && wire->link != link;
  };
}

// The subnet or prefix pool that a lease lies in.
Range range_around(Prefix leased, const Topology& topology, std::span<const Range> prefix_pools) {
  if (const Range* pool = first_overlap(prefix_pools, {leased.address, leased.address}))
    return *pool;
  const Subnet& subnet = topology.subnet_or_stray(leased.address);
  return subnet.range.contains(leased.address) ? subnet.range : range_of(leased);
}

// Of the leases in `ranges` that pass the test: what they lie in.
template <class Predicate>
std::vector<Range> ranges_with(std::span<const Range> ranges, const Topology& topology,
                               const Store& store, Predicate passes) {
  std::set<Range> found;
  if (ranges.empty()) return {};
  const std::vector<Range> prefix_pools = prefix_pools_of(topology);
  store.scan_rows(ranges, [&](Seq, Change row) {
    const ChangeHead head = row.head();
    if (head.is_lease() && passes(row))
      found.insert(range_around({head.address, head.prefix_length}, topology, prefix_pools));
    return true;
  });
  return merged({found.begin(), found.end()});
}

config::RetiredSubnet retired_from(const Subnet& subnet, Prefix cidr, Anchors& anchors) {
  config::RetiredSubnet retired{cidr, anchors.of(subnet),  subnet.link->name, draining_policy,
                                {},   subnet.interface_ids};
  for (const config::RetainedSetting& setting : config::retained_settings)
    std::visit([&](auto member) { retired.policy.*member = subnet.policy.*member; },
               setting.member);
  for (const OptionSet::Entry& entry : subnet.options.entries()) {
    const Bytes value = subnet.options.value(entry);
    retired.options.push_back({entry.code, Buffer(value.begin(), value.end()), entry.always,
                               entry.withheld, entry.has_placeholders});
  }
  return retired;
}

}  // namespace

std::vector<Range> prefix_pools_of(const Topology& topology) {
  std::vector<Range> ranges;
  for (const Subnet& subnet : topology.subnets) {
    for (const Pool& pool : subnet.pools) {
      if (pool.kind() == Kind::prefix) ranges.push_back(pool.range);
    }
  }
  return merged(std::move(ranges));
}

config::RetainedRanges retire(config::RetainedRanges retained, const Topology& before,
                              std::span<const config::SubnetConfig> after) {
  std::vector<Range> kept;
  for (const config::SubnetConfig& subnet : after) {
    kept.push_back(subnet.cidr.range());
    for (const config::PoolConfig& pool : subnet.pools) kept.push_back(pool.range);
  }
  kept = merged(std::move(kept));
  Anchors anchors(kept);
  for (const Subnet& subnet : before.subnets) {
    if (subnet.retired) continue;
    if (!covers(kept, subnet.range))
      retained.retired.push_back(retired_from(subnet, subnet.cidr, anchors));
    for (const Pool& pool : subnet.pools) {
      if (pool.kind() != Kind::prefix || covers(kept, pool.range)) continue;
      retained.retired.push_back(retired_from(subnet, prefix_of(pool.range), anchors));
    }
  }
  return retained;
}

std::function<bool(Change)> parting_test(const Topology& before, const Topology& after) {
  return [was_off_link = off_link_test(before), is_off_link = off_link_test(after)](Change row) {
    return is_off_link(row) && !was_off_link(row);
  };
}

config::RetainedRanges strand(config::RetainedRanges retained, const Topology& before,
                              const Topology& after, const Store& store) {
  for (const Range range :
       ranges_with(std::array{Range::everything()}, after, store, parting_test(before, after))) {
    retained.stranded.push_back(range);
  }
  retained.stranded = merged(std::move(retained.stranded));
  return retained;
}

config::RetainedRanges still_needed(const config::RetainedRanges& retained,
                                    const Topology& topology, const Store& store,
                                    bool search_everything) {
  std::vector<Range> ranges = retained.blocked;
  for (const config::RetiredSubnet& subnet : retained.retired)
    ranges.push_back(subnet.cidr.range());
  if (search_everything) {  // IPv4 has no prefixes
    ranges.push_back({Address(Address::v4(0xffffffff).bits() + 1), Range::everything().last});
  }

  config::RetainedRanges needed;
  std::set<const Link*> inhabited;
  const PrefixLengthConflicts finder(topology);
  if (ranges.empty() && retained.stranded.empty()) return needed;
  store.scan_rows(merged(std::move(ranges)), [&](Seq, Change row) {
    const ChangeHead head = row.head();
    if (head.state == State::ended) return true;
    const Prefix leased{head.address, head.prefix_length};
    if (finder.conflicts(leased)) needed.blocked.push_back(range_of(leased));
    const Subnet* subnet = topology.subnet_at(head.address);
    if (subnet != nullptr && subnet->retired) inhabited.insert(subnet->link);
    return true;
  });
  needed.blocked = merged(std::move(needed.blocked));
  needed.stranded = ranges_with(retained.stranded, topology, store, off_link_test(topology));

  // A link's retired subnets go together: one without leases may hold the relay of the others.
  std::set<Prefix> wanted;
  for (const Subnet& subnet : topology.subnets) {
    if (subnet.retired && inhabited.contains(subnet.link)) wanted.insert(subnet.cidr);
  }
  // Of two with one prefix, the later holds the settings that its leases last had.
  for (auto subnet = retained.retired.rbegin(); subnet != retained.retired.rend(); ++subnet) {
    if (wanted.erase(subnet->cidr) != 0) needed.retired.push_back(*subnet);
  }
  std::ranges::reverse(needed.retired);
  return needed;
}

}  // namespace leasehold::server
