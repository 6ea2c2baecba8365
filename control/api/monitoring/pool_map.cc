#include "control/api/monitoring/pool_map.h"

#include <map>

#include "control/server/server_view.h"

namespace leasehold::api {
namespace {

// Finds the map that an address belongs on. Pools never overlap.
class PoolMapIndex {
 public:
  explicit PoolMapIndex(std::span<PoolMap> maps) {
    for (PoolMap& map : maps) by_last_[map.pool->range.last] = &map;
  }

  std::vector<Range> ranges() const {
    std::vector<Range> sorted;
    for (const auto& [last, map] : by_last_) sorted.push_back(map->pool->range);
    return sorted;
  }

  void mark(Address address, std::vector<uint32_t> PoolMap::* layer) const {
    const auto found = by_last_.lower_bound(address);
    if (found == by_last_.end() || !found->second->pool->range.contains(address)) return;
    PoolMap& map = *found->second;
    if (!is_in_share({address, map.pool->delegated_length}, map.pool->share)) return;
    ++(map.*layer)[map.cell_of(address)];
  }

 private:
  std::map<Address, PoolMap*> by_last_;
};

// In a pair every cell has as many addresses of one share as of the other.
uint64_t cell_size_of(const Pool& pool) {
  const uint64_t size = (pool.whole_size() + PoolMap::max_cells - 1) / PoolMap::max_cells;
  return pool.share == PairShare::all ? size : size + size % 2;
}

}  // namespace

PoolMap::PoolMap(const Pool& mapped) : pool(&mapped), cell_size(cell_size_of(mapped)) {
  for (auto* layer : {&active, &draining, &declined, &observed, &reserved})
    layer->resize((mapped.whole_size() + cell_size - 1) / cell_size);
}

// What lies beyond the part of a vast pool that is given out counts in the last cell.
size_t PoolMap::cell_of(Address address) const {
  const Uint128 offset = (address.bits() - pool->range.first.bits()) >> pool->step_bits();
  return offset < pool->whole_size() ? static_cast<uint64_t>(offset) / cell_size
                                     : active.size() - 1;
}

std::vector<PoolMap> map_pools(const ServerView& server, const Snapshot& snapshot,
                               std::span<const PoolUse> uses) {
  std::vector<PoolMap> maps;
  for (const PoolUse& use : uses) maps.emplace_back(*use.pool);
  const PoolMapIndex atlas(maps);
  server.store().scan_rows(atlas.ranges(), [&](Seq, Change row) {
    const ChangeHead head = row.head();
    if (head.state == State::active) atlas.mark(head.address, &PoolMap::active);
    if (head.state == State::draining) atlas.mark(head.address, &PoolMap::draining);
    if (head.state == State::declined) atlas.mark(head.address, &PoolMap::declined);
    return true;
  });
  if (std::ranges::any_of(uses, &PoolUse::observed)) {
    for (const server::Observation& each : server.neighbours().observations())
      atlas.mark(each.address, &PoolMap::observed);
  }
  if (std::ranges::any_of(uses, &PoolUse::reserved)) {
    for_each_set_aside(
        snapshot, [&](const Pool&, Address address) { atlas.mark(address, &PoolMap::reserved); });
  }
  return maps;
}

}  // namespace leasehold::api
