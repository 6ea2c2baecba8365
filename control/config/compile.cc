#include "control/config/compile.h"

#include <map>

#include "base/ranges.h"
#include "control/config/checks.h"
#include "dataplane/wire/dhcp4.h"

namespace leasehold::config {
namespace {

// The inner options over the outer, and beneath them the mask that an IPv4 subnet implies. On a
// proxy subnet that is the other server's to tell.
OptionSet layered(std::vector<Option> inner, const SubnetConfig& subnet) {
  inner.insert(inner.end(), subnet.options.begin(), subnet.options.end());
  if (subnet.cidr.address.is_v4() && !subnet.policy.proxy) {
    const Range range = subnet.cidr.range();
    Buffer mask(4);
    store_be32(mask.data(), ~(range.last.as_v4() - range.first.as_v4()));
    inner.push_back({option4::subnet_mask, std::move(mask)});
  }
  return OptionSet(inner);
}

// A pool may be written right across the routers and the servers; their addresses are skipped.
void exclude_infrastructure(Topology& topology, const Config& config) {
  std::vector<Address> all = routers_of(config);
  std::ranges::copy(topology.own_addresses, std::back_inserter(all));
  if (const auto& pair = config.server.pair) all.insert(all.end(), {pair->even, pair->odd});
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
                const CompileInput& input) {
  Subnet& subnet = topology.subnets.emplace_back(Subnet{
      .range = config.cidr.range(),
      .policy = config.policy,
      .boot = topology.profile(profile_id(config.boot.empty() ? "default" : config.boot)),

      .options = layered({}, config),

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
                            .unknown_until = may_probe ? input.unknown_until(pool.range) : 0,
                            .lease_time = pool.lease_time,
                            .options = layered(pool.options, config),
                            .reclaim_after = pool.reclaim_after,
                            .restored_until = may_probe ? input.restored_until : 0,
                            .line = pool.line});
    subnet.pools.back().set_share(input.share);
    for (const std::string& name : pool.classes)
      subnet.pools.back().classes.push_back(classes.at(name));
  }
  subnet.index_pools();
}

void add_retired(Topology& topology, const RetiredSubnet& retired) {
  topology.subnets.push_back({.range = retired.cidr.range(),
                              .policy = retired.policy,
                              .retired = true,
                              .options = OptionSet(retired.options),
                              .interface_ids = retired.interface_ids,
                              .cidr = retired.cidr});
}

void note_own_addresses(Topology& topology, const CompileInput& input) {
  topology.own_addresses = input.network.own_addresses;
  for (const Interface& interface : input.network.interfaces) {
    for (const Prefix own : interface.addresses) topology.server_ids.push_back(own.address);
  }
  for (const SubnetConfig& subnet : input.config.subnets) {
    if (subnet.policy.server_id) topology.server_ids.push_back(subnet.policy.server_id);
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

std::shared_ptr<const Topology> compile_topology(const CompileInput& input) {
  auto topology = std::make_shared<Topology>();
  note_own_addresses(*topology, input);
  const ClassesByName classes = add_profiles_and_classes(*topology, input.config);
  for (const SubnetConfig& subnet : input.config.subnets)
    add_subnet(*topology, subnet, classes, input);
  exclude_infrastructure(*topology, input.config);
  for (const RetiredSubnet& subnet : input.retained.retired) add_retired(*topology, subnet);
  topology->limits = input.config.limits;
  topology->origins = input.config.origins;
  topology->may_query = input.config.may_query;
  topology->blocked = input.retained.blocked;
  topology->stranded = input.retained.stranded;
  topology->share = input.share;
  topology->index();
  form_links(*topology, input);
  topology->index_classes(input.previous);
  for (Subnet& subnet : topology->subnets) subnet.boot_server = BootServer(subnet.own_address);
  for (const Interface& interface : input.network.interfaces) add_attachment(*topology, interface);
  topology->index_attachments();
  topology->has_one_owner = std::ranges::none_of(topology->links, &Link::owner);
  return topology;
}

}  // namespace leasehold::config
