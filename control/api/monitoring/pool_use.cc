#include "control/api/monitoring/pool_use.h"

#include <set>

#include "dataplane/snapshot/tagged_options.h"

namespace leasehold::api {

uint64_t PoolUse::free() const {
  return pool->size() -
         std::min(leased + offered + declined + observed + reserved + withheld, pool->size());
}

std::array<std::pair<std::string_view, uint64_t>, 7> PoolUse::by_state() const {
  return {{{"leased", leased},
           {"offered", offered},
           {"declined", declined},
           {"observed", observed},
           {"reserved", reserved},
           {"withheld", withheld},
           {"free", free()}}};
}

std::vector<PoolUse> pool_uses(const server::PublishedSnapshot& published) {
  const Topology& topology = *published.snapshot.topology;
  std::vector<uint64_t> reserved(topology.pool_count);
  for_each_set_aside(published.snapshot,
                     [&](const Pool& pool, Address) { ++reserved[pool.index]; });
  std::vector<PoolUse> uses;
  for (const Subnet& subnet : topology.subnets) {
    for (const Pool& pool : subnet.pools) {
      const UseCounts& counts = (*published.pool_states)[pool].counts;
      uses.push_back({.subnet = &subnet,
                      .pool = &pool,
                      .leased = counts[Use::active] + counts[Use::draining],
                      .offered = counts[Use::offered],
                      .declined = counts[Use::declined],
                      .observed = counts[Use::observed],
                      .reserved = reserved[pool.index] + counts[Use::relay],
                      .withheld = counts[Use::withheld]});
    }
  }
  return uses;
}

void for_each_set_aside(const Snapshot& snapshot,
                        const std::function<void(const Pool&, Address)>& visit) {
  const auto offer = [&](Prefix leased) {
    const Subnet& subnet = snapshot.topology->subnet_or_stray(leased.address);
    const Pool* pool = subnet.pool_of(leased.address, leased.length);
    if (pool != nullptr && is_in_share(leased, pool->share)) visit(*pool, leased.address);
  };
  snapshot.hosts->for_each([&](const Host& host) { host.for_each_reservation(offer); });
  std::set<Address> others;
  for (const Subnet& subnet : snapshot.topology->subnets)
    others.insert(subnet.excluded.begin(), subnet.excluded.end());
  for (const auto& [router, count] : snapshot.hosts->routers().counts()) others.insert(router);
  if (snapshot.tagged) {
    for (const auto& [router, count] : snapshot.tagged->routers().counts()) others.insert(router);
  }
  for (const Address address : others) {
    if (snapshot.hosts->by_address(address) == nullptr) offer({address, 0});
  }
}

}  // namespace leasehold::api
