#pragma once

#include "control/monitoring/pool_use.h"

namespace leasehold {

struct Core;

// Where in a pool its addresses are taken: the pool in equal cells, each with its counts.
struct PoolMap {
  static constexpr uint64_t max_cells = 256;

  explicit PoolMap(const Pool& mapped);
  size_t cell_of(Address address) const;

  const Pool* pool;
  uint64_t cell_size;  // the last cell may be smaller
  std::vector<uint32_t> active, draining, declined, observed, reserved;
};

// One for each of these pools. It reads their rows, and no others.
std::vector<PoolMap> map_pools(const Core& core, const Snapshot& snapshot,
                               std::span<const PoolUse> uses);

}  // namespace leasehold
