#include "control/core/compile.h"

#include <map>

#include "control/core/links.h"
#include "dataplane/wire/dhcp4.h"

namespace leasehold {
namespace {

// The inner options over the outer, and beneath them the mask that an IPv4 subnet implies.
OptionSet layered(std::vector<Option> inner, const SubnetConfig& subnet) {
  inner.insert(inner.end(), subnet.options.begin(), subnet.options.end());
  if (subnet.cidr.address.is_v4()) {
    const Range range = subnet.cidr.range();
    Buffer mask(4);
    store_be32(mask.data(), ~(range.last.as_v4() - range.first.as_v4()));
    inner.push_back({option4::subnet_mask, std::move(mask)});
  }
  return OptionSet(inner);
}

void sort_distinct(std::vector<Address>& addresses) {
  std::ranges::sort(addresses);
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
}

void exclude_routers(Subnet& subnet, const OptionSet& options) {
  const OptionSet::Entry* routers = options.find(option4::routers);
  if (routers == nullptr || !subnet.cidr.address.is_v4()) return;
  const Bytes value = options.value(*routers);
  for (size_t at = 0; at + 4 <= value.size(); at += 4)
    subnet.excluded.push_back(Address::v4(load_be32(&value[at])));
}

// A pool may be written right across the router and the server; their addresses are skipped.
void exclude_infrastructure(Subnet& subnet, std::span<const Address> own_addresses) {
  const auto first = std::ranges::lower_bound(own_addresses, subnet.range.first);
  subnet.excluded.assign(first, std::upper_bound(first, own_addresses.end(), subnet.range.last));
  for (const Pool& pool : subnet.pools) exclude_routers(subnet, pool.options);
  sort_distinct(subnet.excluded);
  std::erase_if(subnet.excluded,
                [&](Address address) { return subnet.pool_of(address) == nullptr; });
}

using ClassesByName = std::map<std::string_view, const ClientClass*>;

ClassesByName add_profiles_and_classes(Topology& topology, const Config& config) {
  topology.profiles = config.boot_profiles;
  topology.profiles.push_back(
      {.id = profile_id(disk_profile), .is_disk = true, .name = std::string(disk_profile)});
  std::ranges::sort(topology.profiles, {}, &BootProfile::id);
  topology.classes = config.classes;
  ClassesByName by_name;
  for (const ClientClass& each : topology.classes) by_name[each.name] = &each;
  return by_name;
}

void add_subnet(Topology& topology, const SubnetConfig& config, const ClassesByName& classes) {
  Subnet& subnet = topology.subnets.emplace_back(Subnet{
      .range = config.cidr.range(),
      .lease_time = config.lease_time,
      .offer_time = config.offer_time,
      .decline_time = config.decline_time,
      .max_leases = config.max_leases,
      .rapid_commit = config.rapid_commit,
      .bootp = config.bootp,
      .subnet_selection = config.subnet_selection,
      .identify_by_id = config.identify_by_id,
      .proxy = config.proxy,
      .known_only = config.known_only,
      .boot = topology.profile(profile_id(config.boot.empty() ? "default" : config.boot)),
      .server_id = config.server_id,
      .options = layered({}, config),
      .cidr = config.cidr,
      .line = config.line,
  });
  for (const std::string& tag : config.tags) subnet.tags.push_back(tag_id(tag));
  for (const PoolConfig& pool : config.pools) {
    subnet.pools.push_back({.range = pool.range,
                            .index = topology.pool_count++,
                            .delegated_length = pool.delegated_length,
                            .known_only = pool.known_only,
                            .probe = pool.probe,
                            .reclaim_after = pool.reclaim_after,
                            .lease_time = pool.lease_time,
                            .options = layered(pool.options, config),
                            .line = pool.line});
    for (const std::string& name : pool.classes)
      subnet.pools.back().classes.push_back(classes.at(name));
  }
  subnet.index_pools();
  exclude_infrastructure(subnet, topology.own_addresses);
}

void add_retired(Topology& topology, const RetiredSubnet& retired) {
  topology.subnets.push_back({.range = retired.cidr.range(),
                              .decline_time = SubnetConfig().decline_time,
                              .retired = true,
                              .identify_by_id = retired.identify_by_id,
                              .server_id = retired.server_id,
                              .options = OptionSet(retired.options),
                              .cidr = retired.cidr});
}

void note_own_addresses(Topology& topology, const Blueprint& blueprint) {
  topology.own_addresses = blueprint.network.own_addresses;
  for (const Interface& interface : blueprint.network.interfaces) {
    for (const Prefix own : interface.addresses) topology.server_ids.push_back(own.address);
  }
  for (const SubnetConfig& subnet : blueprint.config.subnets) {
    if (subnet.server_id) topology.server_ids.push_back(subnet.server_id);
  }
  topology.own_addresses.insert(topology.own_addresses.end(), topology.server_ids.begin(),
                                topology.server_ids.end());
  sort_distinct(topology.own_addresses);
  sort_distinct(topology.server_ids);
}

void add_attachment(Topology& topology, const Interface& interface) {
  Attachment attachment{interface};
  for (const Prefix own : interface.addresses) {
    Address& first = own.address.is_v4()           ? attachment.address4
                     : own.address.is_link_local() ? attachment.link_local
                                                   : attachment.address6;
    if (!first) first = own.address;
    const Subnet* subnet = topology.subnet_at(own.address);
    if (subnet == nullptr || !subnet->range.contains(own.address)) continue;
    if (attachment.link == nullptr || !subnet->retired) attachment.link = subnet->link;
  }
  attachment.boot_servers = {BootServer(attachment.address4), BootServer(attachment.address6)};
  topology.attachments.push_back(std::move(attachment));
}

}  // namespace

std::shared_ptr<const Topology> compile_topology(const Blueprint& blueprint) {
  auto topology = std::make_shared<Topology>();
  note_own_addresses(*topology, blueprint);
  const ClassesByName classes = add_profiles_and_classes(*topology, blueprint.config);
  for (const SubnetConfig& subnet : blueprint.config.subnets)
    add_subnet(*topology, subnet, classes);
  for (const RetiredSubnet& subnet : blueprint.leftovers.retired) add_retired(*topology, subnet);
  topology->limits = blueprint.config.limits;
  topology->may_query = blueprint.config.may_query;
  topology->blocked = blueprint.leftovers.blocked;
  topology->stranded = blueprint.leftovers.stranded;
  topology->index();
  form_links(*topology, blueprint);
  for (Subnet& subnet : topology->subnets) subnet.boot_server = BootServer(subnet.own_address);
  for (const Interface& interface : blueprint.network.interfaces)
    add_attachment(*topology, interface);
  topology->index_attachments();
  topology->has_one_owner = std::ranges::none_of(topology->links, &Link::owner);
  return topology;
}

}  // namespace leasehold
