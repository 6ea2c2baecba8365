#include "dataplane/snapshot/topology.h"

#include <bit>
#include <unordered_map>

#include "base/ranges.h"

namespace leasehold {

uint64_t Pool::whole_size() const {
  constexpr uint64_t most = uint64_t{1} << 62;
  const Uint128 steps = (range.last.bits() - range.first.bits()) >> step_bits();
  return steps < most ? static_cast<uint64_t>(steps) + 1 : most;
}

void Pool::set_share(PairShare own) {
  share = own;
  share_size = whole_size();
  if (share != PairShare::all)
    share_size = (share_size + (first_of_share() == range.first ? 1 : 0)) / 2;
}

Address Pool::first_of_share() const {
  if (is_in_share({range.first, delegated_length}, share)) return range.first;
  return Address(range.first.bits() + (Uint128{1} << step_bits()));
}

Prefix prefix_of(Range aligned) {
  const Address host_mask(aligned.last.bits() - aligned.first.bits());
  const int host_bits = std::popcount(host_mask.high()) + std::popcount(host_mask.low());
  return {aligned.first, static_cast<uint8_t>((aligned.first.is_v4() ? 32 : 128) - host_bits)};
}

AddressField field_of(Address address) {
  AddressField field{};
  address.write_v6(field.data());
  return field;
}

AddressField field_of(const Link& link, Family family) {
  const auto subnets = link.subnets(family);
  return field_of(subnets.empty() ? Address() : subnets.front()->range.first);
}

void Subnet::index_pools() {
  if (pools.size() <= few_pools) return;
  for (const Pool& pool : pools) sorted_pools.push_back(&pool);
  std::ranges::sort(sorted_pools, {}, &Pool::range);
}

// No two pools overlap.
[[gnu::noinline]] const Pool* Subnet::search_pools(Address address, uint8_t length) const {
  if (pools.size() <= few_pools) {
    const auto found =
        std::ranges::find_if(pools, [&](const Pool& pool) { return pool.holds(address, length); });
    return found != pools.end() ? &*found : nullptr;
  }
  const auto next = std::ranges::lower_bound(sorted_pools, address, {},
                                             [](const Pool* pool) { return pool->range.last; });
  return next != sorted_pools.end() && (*next)->holds(address, length) ? *next : nullptr;
}

void Topology::index() {
  for (ClientClass& each : classes) each.profile = each.boot != 0 ? profile(each.boot) : nullptr;
  std::vector<PrefixMap::Entry> configured;
  std::vector<PrefixMap::Entry> retired;
  bool has_class_pools = false;
  for (const Subnet& subnet : subnets) {
    (subnet.retired ? retired : configured).push_back({subnet.cidr, &subnet});
    for (const Buffer& id : subnet.interface_ids) by_interface_id_.emplace(digest(id), &subnet);
    for (const Pool& pool : subnet.pools) {
      has_class_pools |= !pool.classes.empty();
      if (pool.kind() == Kind::prefix) configured.push_back({prefix_of(pool.range), &subnet});
    }
  }
  for (Subnet& subnet : subnets) {
    for (Pool& pool : subnet.pools) pool.depends_on_classes = has_class_pools;
  }
  shortens_firmware_leases = std::ranges::any_of(profiles, &BootProfile::firmware_lease_time);
  excludes_any = !blocked.empty() || share != PairShare::all;
  configured_ = PrefixMap(configured);
  retired_ = PrefixMap(retired);
  find_literal_options();
}

// A client's classes are found before its address, so a subnet stands for its whole link.
void Topology::index_classes(const Topology* previous) {
  for (ClientClass& each : classes) {
    for (Condition& condition : each.all_of) {
      for (const Prefix cidr : condition.subnets) {
        const AddressField link = field_of(*subnet_at(cidr.address)->link, cidr.address.family());
        condition.any_of.push_back({std::string(text_of(link))});
      }
    }
  }
  classes_by_shape = ClassIndex(classes, ClassIndex::Scope::shape);
  classes_by_client = ClassIndex(classes, ClassIndex::Scope::client);
  relay_patterns =
      RelayPatterns(classes, previous != nullptr ? &previous->relay_patterns : nullptr);
}

void Topology::index_attachments() {
  std::ranges::sort(attachments, {}, [](const Attachment& each) {
    return std::pair(each.interface.port, each.interface.vlan);
  });
  for (size_t port = 0; port < untagged_.size(); ++port)
    untagged_[port] = attachment(static_cast<uint16_t>(port), 0);
}

void Topology::find_literal_options() {
  std::unordered_map<uint64_t, std::vector<OptionSet*>> by_layout;
  const auto add = [&](OptionSet& set) { by_layout[set.layout()].push_back(&set); };
  for (Subnet& subnet : subnets) {
    add(subnet.options);
    for (Pool& pool : subnet.pools) add(pool.options);
  }
  for (ClientClass& each : classes) {
    add(each.options4);
    add(each.options6);
  }
  for (const auto& [layout, sets] : by_layout) OptionSet::make_common_values_literal(sets);
}

[[gnu::flatten, gnu::noinline]] const Subnet* Topology::subnet_at(Address address) const {
  const Subnet* subnet = configured_.find(address, address.family());
  return subnet != nullptr ? subnet : retired_.find(address, address.family());
}

const Subnet* Topology::subnet_named(Bytes interface_id) const {
  const auto found = by_interface_id_.find(digest(interface_id));
  return found != by_interface_id_.end() ? found->second : nullptr;
}

bool Topology::is_attached(const Link& link) const {
  return std::ranges::count(attachments, &link, &Attachment::link) != 0;
}

[[gnu::noinline]] bool Topology::is_own(Address address) const {
  return std::ranges::binary_search(own_addresses, address);
}

[[gnu::cold, gnu::noinline]] bool Topology::is_blocked(Prefix leased) const {
  return overlaps(blocked, range_of(leased));
}

bool Topology::is_others(Prefix leased) const {
  return !is_in_share(leased, share) &&
         subnet_or_stray(leased.address).pool_of(leased.address, leased.length) != nullptr;
}

[[gnu::cold, gnu::noinline]] bool Topology::is_stranded(Address address, const Link& link) const {
  return covers(stranded, address) && subnet_or_stray(address).link != &link;
}

[[gnu::noinline]] const Attachment* Topology::attachment(uint16_t port, uint16_t vlan) const {
  const auto key = [](uint32_t of_port, uint32_t of_vlan) { return of_port << 16 | of_vlan; };
  const auto key_of = [&](const Attachment& each) {
    return key(each.interface.port, each.interface.vlan);
  };
  const auto found = std::ranges::lower_bound(attachments, key(port, vlan), {}, key_of);
  return found != attachments.end() && key_of(*found) == key(port, vlan) ? &*found : nullptr;
}

}  // namespace leasehold
