#pragma once

#include "control/api/monitoring/pool_use.h"
#include "control/api/process.h"

namespace leasehold::api {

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
std::vector<PoolMap> map_pools(const ServerView& server, const Snapshot& snapshot,
                               std::span<const PoolUse> uses);

}  // namespace leasehold::api
