#include "control/server/versions/topology_change.h"

#include "base/ranges.h"
#include "control/config/compile.h"

namespace leasehold::server {
namespace {

// A link goes by its first subnet.
std::optional<Prefix> first_subnet_of(const Link* link) {
  if (link == nullptr) return std::nullopt;
  return link->subnets(link->subnets(Family::v4).empty() ? Family::v6 : Family::v4).front()->cidr;
}

auto wiring_of(const Subnet& subnet) {
  std::vector<std::pair<Range, uint8_t>> delegations;
  for (const Pool& pool : subnet.pools) {
    if (pool.kind() == Kind::prefix) delegations.emplace_back(pool.range, pool.delegated_length);
  }
  return std::tuple(subnet.cidr, subnet.retired, first_subnet_of(subnet.link), subnet.link->owner,
                    std::move(delegations), subnet.interface_ids);
}

// All that Snapshot::place() and Place::admits() read of it.
bool has_same_places(const Subnet& before, const Subnet& after) {
  const auto terms = [](const Pool& pool) {
    return std::tuple(pool.range, pool.delegated_length, pool.known_only, pool.share);
  };
  return before.excluded == after.excluded &&
         std::ranges::equal(before.pools, after.pools, {}, terms, terms);
}

}  // namespace

bool has_same_links(const Topology& before, const Topology& after) {
  const auto link_of = [](const Attachment& attachment) {
    return first_subnet_of(attachment.link);
  };
  return std::ranges::equal(before.subnets, after.subnets, {}, wiring_of, wiring_of) &&
         std::ranges::equal(before.attachments, after.attachments, {}, link_of, link_of);
}

std::vector<Range> changed_ranges(const Topology& before, const Topology& after) {
  if (before.blocked != after.blocked || !has_same_links(before, after))
    return {Range::everything()};
  std::vector<Range> ranges;
  for (size_t i = 0; i < after.subnets.size(); ++i) {
    if (!has_same_places(before.subnets[i], after.subnets[i]))
      for_each_range(after.subnets[i], [&](Range range) { ranges.push_back(range); });
  }
  return merged(std::move(ranges));
}

}  // namespace leasehold::server
