#include <fmt/core.h>

#include "control/config/readers.h"
#include "control/config/size_limits.h"

namespace leasehold {
namespace {

// What a pool needs to know of the subnet around it.
struct Surroundings {
  const SubnetConfig& subnet;
  Family family;
  bool has_cidr;
  bool known_only = false;
};

Prefix as_cidr(const Node& node) {
  const Prefix cidr = as_network(node);
  if (!cidr.address.is_v4() && cidr.range().contains(Address::v4(0))) {
    reject(node, "covers the IPv4-mapped addresses", "give the prefix of one link");
  }
  return cidr;
}

Seconds as_finite_duration(const Node& node) {
  const Seconds duration = as_duration(node);
  if (duration == infinite) reject(node, "would never end", R"(give a time such as "30s")");
  return duration;
}

Probing as_probing(const Node& node) { return as_bool(node) ? Probing::always : Probing::never; }

bool as_identify_by_id(const Node& node) {
  return as_choice<bool>(node, {{"mac", false}, {"client-id", true}});
}

Range as_range_within(Prefix cidr, const Node& node) {
  const Range range = as_range(node);
  if (!cidr.range().contains(range)) {
    throw Mistake(
        node.line,
        fmt::format("pool {} lies outside its subnet {}", to_string(range), to_string(cidr)),
        "move it under a subnet that contains it");
  }
  const Range usable = usable_range(cidr);
  if (usable.contains(range)) return range;
  const Range trimmed{std::max(range.first, usable.first), std::min(range.last, usable.last)};
  if (Prefix::parse(node.text) && usable.overlaps(range)) return trimmed;
  reject(node, "holds the network or broadcast address of " + to_string(cidr),
         "keep it within " + to_string(usable));
}

bool read_address_pool(Table& table, const Surroundings& around, PoolConfig& pool) {
  table.forbid("delegated-length", "is only for a pool of prefixes",
               "remove it, or give prefix in place of range");
  table.read("probe", pool.probing, as_probing);
  table.read("reclaim-after", pool.reclaim_after, as_finite_duration);
  return table.require("range", pool.range, [&](const Node& node) {
    return around.has_cidr ? as_range_within(around.subnet.cidr, node) : as_range(node);
  });
}

bool read_prefix_pool(Table& table, const Surroundings& around, PoolConfig& pool) {
  table.forbid("range", "cannot stand beside prefix", "give each its own [[subnet.pool]]");
  for (const std::string_view key : {"probe", "reclaim-after"}) {
    table.forbid(key, "is only for a pool of addresses, since a prefix cannot be probed",
                 "remove it");
  }
  Prefix prefix;
  const bool has_prefix = table.read("prefix", prefix, [&](const Node& node) {
    const Prefix delegated = as_cidr(node);
    if (around.family == Family::v4 || delegated.address.is_v4()) {
      reject(node, "cannot be delegated: only IPv6 does that", "for addresses, use the key range");
    }
    if (table.find("delegated-length") == nullptr) {
      reject(node, "has no delegated-length", "add one, or for addresses use the key range");
    }
    return delegated;
  });
  pool.range = prefix.range();
  return table.read("delegated-length", pool.delegated_length, integer_in(prefix.length, 128)) &&
         has_prefix;
}

std::vector<PoolConfig> read_pools(Table& subnet_table, const Surroundings& around) {
  std::vector<PoolConfig> pools;
  subnet_table.for_each_table("pool", "[[subnet.pool]]", [&](Table& table) {
    PoolConfig pool{.line = table.line(),
                    .lease_time = around.subnet.lease_time,
                    .known_only = around.known_only,
                    .probing = around.subnet.probing};
    table.read("lease-time", pool.lease_time, as_duration);
    table.read("known-only", pool.known_only, as_bool);
    table.read_list("classes", pool.classes, as_line);
    pool.options = read_options(table, around.family);
    const auto read_extent = table.find("prefix") != nullptr ? read_prefix_pool : read_address_pool;
    if (read_extent(table, around, pool)) pools.push_back(std::move(pool));
  });
  return pools;
}

void read_policy(Table& table, SubnetConfig& subnet) {
  table.read("link", subnet.link, as_line);
  table.read_list("tags", subnet.tags, as_line);
  table.read("boot", subnet.boot, as_line);
  table.read("lease-time", subnet.lease_time, as_duration);
  table.read("offer-time", subnet.offer_time, as_finite_duration);
  table.read("decline-time", subnet.decline_time, as_duration);
  table.read("rapid-commit", subnet.rapid_commit, as_bool);
  table.read("max-leases", subnet.max_leases, integer_in(1, UINT32_MAX));
  table.read("identify-by", subnet.identify_by_id, as_identify_by_id);
}

void read_v4_policy(Table& table, Family family, SubnetConfig& subnet) {
  if (family == Family::v6) {
    for (const std::string_view key : {"bootp", "subnet-selection", "server-id", "proxy"}) {
      table.forbid(key, "is only for IPv4 subnets", "remove it");
    }
    return;
  }
  table.read("bootp", subnet.bootp, as_bool);
  table.read("proxy", subnet.proxy, as_bool);
  table.read("subnet-selection", subnet.subnet_selection, as_bool);
  table.read("server-id", subnet.server_id,
             [](const Node& node) { return as_address_of(Family::v4, node); });
}

void read_v6_policy(Table& table, Family family, SubnetConfig& subnet) {
  if (family == Family::v4) {
    for (const std::string_view key : {"router-advertisements", "default-route", "interface-id"})
      table.forbid(key, "is only for IPv6 subnets", "remove it");
    return;
  }
  table.read_list("interface-id", subnet.interface_ids, as_text_or_hex);
  table.read("router-advertisements", subnet.router_advertisements, as_bool);
  if (table.read("default-route", subnet.default_route, as_bool) && subnet.default_route &&
      !subnet.router_advertisements) {
    table.forbid("default-route", "is told in router advertisements, which are off",
                 "add router-advertisements = true");
  }
}

// Told from the text, so that a mistake in the cidr does not make every option look wrong too.
Family family_of(const Node* cidr) {
  if (cidr == nullptr) return Family::v4;
  if (const auto prefix = Prefix::parse(cidr->text)) return prefix->address.family();
  return cidr->text.find(':') == std::string::npos ? Family::v4 : Family::v6;
}

// With the copy that each pool will have.
size_t memory_of_options(const SubnetConfig& subnet) {
  size_t bytes = 0;
  for (const Option& option : subnet.options) bytes += sizeof option + option.value.size();
  return bytes * (1 + subnet.pools.size());
}

}  // namespace

Range usable_range(Prefix subnet) {
  const Range all = subnet.range();
  // RFC 3021: a /31 has no network or broadcast address.
  if (!subnet.address.is_v4() || subnet.host_bits() < 2) return all;
  return {Address(all.first.bits() + 1), Address(all.last.bits() - 1)};
}

std::vector<SubnetConfig> read_subnets(Table& file, const FamilyOptions& server_options) {
  file.allow_at_most("subnet", limits::subnets);
  std::vector<SubnetConfig> subnets;
  size_t option_bytes = 0;
  file.for_each_table("subnet", "[[subnet]]", [&](Table& table) {
    SubnetConfig subnet{.line = table.line()};
    const Family family = family_of(table.find("cidr"));
    Surroundings around{subnet, family, table.require("cidr", subnet.cidr, as_cidr)};
    table.read("known-only", around.known_only, as_bool);
    table.read("probe", subnet.probing, as_probing);
    read_policy(table, subnet);
    subnet.known_only = around.known_only;
    read_v4_policy(table, family, subnet);
    read_v6_policy(table, family, subnet);
    subnet.options = read_options(table, family);
    inherit(subnet.options, family == Family::v4 ? server_options.v4 : server_options.v6);
    subnet.pools = read_pools(table, around);
    if ((option_bytes += memory_of_options(subnet)) > limits::options_mib << 20) {
      throw Excess(
          subnet.line,
          fmt::format("the options come to more than {} MiB, counted for each subnet and pool",
                      limits::options_mib),
          "set the large ones in a [[class]], or only where they are needed");
    }
    if (around.has_cidr) subnets.push_back(std::move(subnet));
  });
  return subnets;
}

}  // namespace leasehold
