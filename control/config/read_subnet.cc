#include <fmt/core.h>

#include "control/config/checks.h"
#include "control/config/readers.h"
#include "control/config/schema.h"
#include "control/config/size_limits.h"

namespace leasehold::config {

namespace {

Range as_range_within(Prefix cidr, const Node& node) {
  const Range range = as_range(node);
  if (!cidr.range().contains(range)) {
    throw ConfigError(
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

// With the copy that each pool will have.
size_t memory_of_options(const SubnetConfig& subnet) {
  size_t bytes = 0;
  for (const Option& option : subnet.options) bytes += sizeof option + option.value.size();
  return bytes * (1 + subnet.pools.size());
}

bool has_good_extent(const ConfigTable& pool) {
  if (!pool.has("prefix")) return pool.is_good("range");
  return pool.is_good("prefix") && pool.is_good("delegated-length");
}

}  // namespace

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

Address as_ipv4_address(const Node& node) { return as_address_of(Family::v4, node); }

// Told from the text, so that a mistake in the cidr does not make every option look wrong too.
Family family_of_subnet(const ConfigTable& subnet) {
  const Node* cidr = subnet.peek("cidr");
  if (cidr == nullptr || cidr->text.find(':') == std::string::npos) return Family::v4;
  const auto prefix = Prefix::parse(cidr->text);
  return prefix ? prefix->address.family() : Family::v6;
}

void read_pool_range(ConfigTable& table, std::string_view key, PoolConfig& pool) {
  const ConfigTable& subnet = table.outer();
  table.require(key, pool.range, [&](const Node& node) {
    return subnet.is_good("cidr") ? as_range_within(as_cidr(*subnet.peek("cidr")), node)
                                  : as_range(node);
  });
}

void read_pool_prefix(ConfigTable& table, std::string_view key, PoolConfig& pool) {
  table.read(key, pool.range, [&](const Node& node) {
    const Prefix delegated = as_cidr(node);
    if (family_of_subnet(table.outer()) == Family::v4 || delegated.address.is_v4())
      reject(node, "cannot be delegated: only IPv6 does that", "for addresses, use the key range");
    if (!table.has("delegated-length"))
      reject(node, "has no delegated-length", "add one, or for addresses use the key range");
    return delegated.range();
  });
}

void read_delegated_length(ConfigTable& table, std::string_view key, PoolConfig& pool) {
  const int least = table.is_good("prefix") ? as_cidr(*table.peek("prefix")).length : 0;
  table.read(key, pool.delegated_length,
             [&](const Node& node) { return as_integer(node, least, 128); });
}

void read_pool_options(ConfigTable& table, std::string_view /*key*/, PoolConfig& pool) {
  pool.options = read_options(table, family_of_subnet(table.outer()));
}

void read_pools(ConfigTable& table, std::string_view key, SubnetConfig& subnet) {
  table.for_each_table(key, "[[subnet.pool]]", [&](ConfigTable& entry) {
    PoolConfig pool{.line = entry.line(),
                    .lease_time = subnet.policy.lease_time,
                    .known_only = subnet.policy.known_only,
                    .probing = subnet.policy.probing};
    read_keys(entry, pool_keys, pool);
    if (has_good_extent(entry)) subnet.pools.push_back(std::move(pool));
  });
}

void read_default_route(ConfigTable& table, std::string_view key, SubnetConfig& subnet) {
  table.read(key, subnet.default_route, as_bool);
  if (subnet.default_route && !subnet.router_advertisements)
    table.forbid(key, "is announced in router advertisements, which are off",
                 "add router-advertisements = true");
}

void read_subnet_options(ConfigTable& table, std::string_view /*key*/, SubnetConfig& subnet) {
  subnet.options = read_options(table, family_of_subnet(table));
}

void read_subnets(ConfigTable& file, std::string_view key, Config& config) {
  file.allow_at_most(key, limits::subnets);
  size_t option_bytes = 0;
  file.for_each_table(key, "[[subnet]]", [&](ConfigTable& table) {
    SubnetConfig subnet{.line = table.line()};
    read_keys(table, subnet_keys, subnet);
    inherit(subnet.options,
            family_of_subnet(table) == Family::v4 ? config.options.v4 : config.options.v6);
    if ((option_bytes += memory_of_options(subnet)) > limits::options_mib << 20) {
      throw LimitExceeded(
          subnet.line,
          fmt::format("the options come to more than {} MiB, counted for each subnet and pool",
                      limits::options_mib),
          "set the large ones in a [[class]], or only where they are needed");
    }
    if (table.is_good("cidr")) config.subnets.push_back(std::move(subnet));
  });
}

}  // namespace leasehold::config
