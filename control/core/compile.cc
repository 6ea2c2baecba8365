#include "control/core/compile.h"

#include <map>

#include "control/config/readers.h"
#include "control/core/links.h"
#include "dataplane/wire/dhcp4.h"
#include "lease-db/ranges.h"

namespace leasehold {
namespace {

// The inner options over the outer, and beneath them the mask that an IPv4 subnet implies. On a
// proxy subnet that is the other server's to tell.
OptionSet layered(std::vector<Option> inner, const SubnetConfig& subnet) {
  inner.insert(inner.end(), subnet.options.begin(), subnet.options.end());
  if (subnet.cidr.address.is_v4() && !subnet.proxy) {
    const Range range = subnet.cidr.range();
    Buffer mask(4);
    store_be32(mask.data(), ~(range.last.as_v4() - range.first.as_v4()));
    inner.push_back({option4::subnet_mask, std::move(mask)});
  }
  return OptionSet(inner);
}

// A pool may be written right across the routers and the server; their addresses are skipped.
void exclude_infrastructure(Topology& topology, const Config& config) {
  std::vector<Address> all = routers_of(config);
  std::ranges::copy(topology.own_addresses, std::back_inserter(all));
  sort_distinct(all);
  for (Subnet& subnet : topology.subnets) {
    subnet.excluded.assign(std::ranges::lower_bound(all, subnet.range.first),
                           std::ranges::upper_bound(all, subnet.range.last));
  }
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

void add_subnet(Topology& topology, const SubnetConfig& config, const ClassesByName& classes,
                const UnknownHolders& unknown_holders) {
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
      .probing = config.probing,
      .interface_ids = config.interface_ids,
      .cidr = config.cidr,
      .line = config.line,
  });
  for (const std::string& tag : config.tags) subnet.tags.push_back(tag_id(tag));
  for (const PoolConfig& pool : config.pools) {
    const bool may_probe = pool.probing != Probing::never;
    subnet.pools.push_back({.range = pool.range,
                            .index = topology.pool_count++,
                            .delegated_length = pool.delegated_length,
                            .known_only = pool.known_only,
                            .probing = pool.probing,
                            .unknown_until = may_probe ? unknown_holders.until(pool.range) : 0,
                            .lease_time = pool.lease_time,
                            .options = layered(pool.options, config),
                            .reclaim_after = pool.reclaim_after,
                            .restored_until = may_probe ? unknown_holders.restored_until() : 0,
                            .line = pool.line});
    for (const std::string& name : pool.classes)
      subnet.pools.back().classes.push_back(classes.at(name));
  }
  subnet.index_pools();
}

void add_retired(Topology& topology, const RetiredSubnet& retired) {
  topology.subnets.push_back({.range = retired.cidr.range(),
                              .decline_time = SubnetConfig().decline_time,
                              .retired = true,
                              .identify_by_id = retired.identify_by_id,
                              .server_id = retired.server_id,
                              .options = OptionSet(retired.options),
                              .interface_ids = retired.interface_ids,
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
    add_subnet(*topology, subnet, classes, blueprint.unknown_holders);
  exclude_infrastructure(*topology, blueprint.config);
  for (const RetiredSubnet& subnet : blueprint.leftovers.retired) add_retired(*topology, subnet);
  topology->limits = blueprint.config.limits;
  topology->may_query = blueprint.config.may_query;
  topology->blocked = blueprint.leftovers.blocked;
  topology->stranded = blueprint.leftovers.stranded;
  topology->index();
  form_links(*topology, blueprint);
  topology->index_classes(blueprint.previous);
  for (Subnet& subnet : topology->subnets) subnet.boot_server = BootServer(subnet.own_address);
  for (const Interface& interface : blueprint.network.interfaces)
    add_attachment(*topology, interface);
  topology->index_attachments();
  topology->has_one_owner = std::ranges::none_of(topology->links, &Link::owner);
  return topology;
}

}  // namespace leasehold
