#include <map>
#include <numeric>
#include <unordered_map>

#include "base/ranges.h"
#include "control/config/compile.h"

namespace leasehold::config {
namespace {

// Which subnets share a wire, by their positions. A group goes by its first member.
class Grouping {
 public:
  Grouping(Topology& topology, const CompileInput& input)
      : topology_(topology), input_(input), leader_(topology.subnets.size()) {
    std::iota(leader_.begin(), leader_.end(), 0);
    for (size_t i = 0; i < leader_.size(); ++i) position_[&topology.subnets[i]] = i;
    for (size_t i = 0; i < input.config.subnets.size(); ++i) {
      configured_by_last_[topology.subnets[i].range.last] = i;
      join_by_name(i);
    }
    for (const Interface& interface : input.network.interfaces) join_by_interface(interface);
    for (size_t i = input.config.subnets.size(); i < leader_.size(); ++i) attach_retired(i);
  }

  size_t leader_of(size_t subnet) {
    while (leader_[subnet] != subnet) subnet = leader_[subnet] = leader_[leader_[subnet]];
    return subnet;
  }

  const std::string& name_of(size_t subnet) const {
    return subnet < input_.config.subnets.size() ? input_.config.subnets[subnet].link
                                                 : retired(subnet).link;
  }

 private:
  const RetiredSubnet& retired(size_t subnet) const {
    return input_.retained.retired[subnet - input_.config.subnets.size()];
  }

  void join(size_t a, size_t b) {
    a = leader_of(a);
    b = leader_of(b);
    leader_[std::max(a, b)] = std::min(a, b);
  }

  void join_by_name(size_t subnet) {
    if (!name_of(subnet).empty())
      join(subnet, named_.emplace(name_of(subnet), subnet).first->second);
  }

  void join_by_interface(const Interface& interface) {
    std::optional<size_t> first;
    for (const Prefix own : interface.addresses) {
      const Subnet* found = topology_.subnet_at(own.address);
      if (found == nullptr || !found->range.contains(own.address)) continue;
      const size_t subnet = position_.at(found);
      if (!topology_.subnets[subnet].own_address)
        topology_.subnets[subnet].own_address = own.address;
      // A retired subnet joins one link, and never ties two together.
      if (found->retired && !beside_.emplace(subnet, &interface).second) continue;
      if (first && !found->retired) join(*first, subnet);
      if (!first && !found->retired) first = subnet;
    }
    if (first) direct_[&interface] = *first;
  }

  // Of the configured subnets, in the order of the file.
  std::optional<size_t> first_overlapping(Range range) const {
    std::optional<size_t> first;
    for (auto each = configured_by_last_.lower_bound(range.first);
         each != configured_by_last_.end() && topology_.subnets[each->second].range.overlaps(range);
         ++each)
      first = std::min(first.value_or(SIZE_MAX), each->second);
    return first;
  }

  // To the wire that its clients are on: by overlap, by its anchor, by interface or by name.
  void attach_retired(size_t subnet) {
    if (const auto other = first_overlapping(topology_.subnets[subnet].range))
      return join(subnet, *other);
    const Subnet* anchor = topology_.subnet_at(retired(subnet).anchor);
    if (anchor != nullptr && position_.at(anchor) != subnet)
      return join(subnet, position_.at(anchor));
    if (const auto beside = beside_.find(subnet); beside != beside_.end()) {
      return join(subnet, direct_.emplace(beside->second, subnet).first->second);
    }
    join_by_name(subnet);
  }

  Topology& topology_;
  const CompileInput& input_;
  std::vector<size_t> leader_;
  std::unordered_map<const Subnet*, size_t> position_;
  std::map<Address, size_t> configured_by_last_;
  std::map<std::string, size_t> named_;
  std::map<const Interface*, size_t> direct_;
  std::map<size_t, const Interface*> beside_;
};

std::optional<unsigned> previous_owner(const Link& link, const Topology* previous) {
  if (previous == nullptr) return std::nullopt;
  for (const auto& subnets : link.by_family) {
    for (const Subnet* subnet : subnets) {
      if (const Subnet* before = previous->subnet_at(subnet->range.first))
        return before->link->owner;
    }
  }
  return std::nullopt;
}

// A new link goes to the worker with the fewest.
void assign_owners(Topology& topology, const CompileInput& input) {
  std::vector<size_t> load(input.workers);
  std::vector<Link*> unowned;
  for (Link& link : topology.links) {
    if (const auto owner = previous_owner(link, input.previous)) {
      ++load[link.owner = *owner];
    } else {
      unowned.push_back(&link);
    }
  }
  for (Link* link : unowned) {
    ++load[link->owner = static_cast<unsigned>(std::ranges::min_element(load) - load.begin())];
  }
}

// A link has nothing to wait for if its owner had each of its ranges before, whole and alone.
void mark_arriving(Topology& topology, const Topology* previous) {
  std::map<Range, unsigned> owners;
  std::vector<Range> retired;
  if (previous != nullptr) {
    for (const Subnet& subnet : previous->subnets) {
      for_each_range(subnet, [&](Range range) { owners.emplace(range, subnet.link->owner); });
      if (subnet.retired) retired.push_back(subnet.range);
    }
  }
  retired = merged(std::move(retired));
  for (Link& link : topology.links) {
    const auto check = [&](Range range) {
      const auto before = owners.find(range);
      link.arriving |= before == owners.end() || before->second != link.owner;
    };
    for (const auto& subnets : link.by_family) {
      for (const Subnet* subnet : subnets) {
        for_each_range(*subnet, check);
        // Only retired subnets overlap others, which may have had another owner.
        link.arriving |= subnet->retired || overlaps(retired, subnet->range);
      }
    }
  }
}

}  // namespace

void form_links(Topology& topology, const CompileInput& input) {
  Grouping grouping(topology, input);
  std::map<size_t, Link*> by_leader;
  for (size_t i = 0; i < topology.subnets.size(); ++i) {
    Link*& link = by_leader[grouping.leader_of(i)];
    if (link == nullptr) link = &topology.links.emplace_back();
    if (link->name.empty()) link->name = grouping.name_of(i);
    Subnet& subnet = topology.subnets[i];
    subnet.link = link;
    link->by_family[static_cast<size_t>(subnet.cidr.address.family())].push_back(&subnet);
  }
  assign_owners(topology, input);
  mark_arriving(topology, input.previous);
}

}  // namespace leasehold::config
