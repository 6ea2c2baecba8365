#include "control/config/pair.h"

#include <fmt/core.h>

#include "dataplane/snapshot/topology.h"

namespace leasehold::config {

std::vector<Address> addresses_of(const Network& network) {
  std::vector<Address> addresses = network.own_addresses;
  for (const Interface& interface : network.interfaces) {
    for (const Prefix own : interface.addresses) addresses.push_back(own.address);
  }
  return addresses;
}

PairShare share_of_machine(const PairConfig& pair, std::span<const Address> own_addresses) {
  const bool is_even = std::ranges::count(own_addresses, pair.even) != 0;
  const bool is_odd = std::ranges::count(own_addresses, pair.odd) != 0;
  if (is_even != is_odd) return is_even ? PairShare::even : PairShare::odd;
  throw Error(fmt::format(
      "[pair] names {} and {}, and this machine has {}; give even and odd one address of each "
      "server, as `ip address` lists them",
      to_string(pair.even), to_string(pair.odd), is_even ? "both" : "neither"));
}

uint64_t smaller_share(const PoolConfig& pool) {
  return Pool{.range = pool.range, .delegated_length = pool.delegated_length}.whole_size() / 2;
}

void check_pair(const Config& config, Diagnostics& diagnostics) {
  for (const SubnetConfig& subnet : config.subnets) {
    if (subnet.policy.server_id) {
      diagnostics.error(subnet.line,
                        fmt::format("server-id of subnet {} would name both servers of the pair",
                                    to_string(subnet.cidr)),
                        "remove it, and each server goes by its own address");
    }
    for (const PoolConfig& pool : subnet.pools) {
      if (smaller_share(pool) != 0) continue;
      diagnostics.warning(
          pool.line,
          fmt::format("one server of the pair has no share of pool {}", to_string(pool.range)),
          "make the pool twice as large as its clients need");
    }
  }
}

}  // namespace leasehold::config
