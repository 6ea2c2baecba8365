#pragma once

#include "control/server/versions/published_snapshot.h"

namespace leasehold::api {

// What has become of a pool's addresses or prefixes. It points into a published snapshot.
struct PoolUse {
  const Subnet* subnet;
  const Pool* pool;
  uint64_t leased = 0;
  uint64_t offered = 0;
  uint64_t declined = 0;
  uint64_t observed = 0;
  uint64_t reserved = 0;
  uint64_t withheld = 0;

  uint64_t free() const;
  // Their sum is the pool's size.
  std::array<std::pair<std::string_view, uint64_t>, 7> by_state() const;
};

// Of every pool, in the order of the configuration. It reads counters, not leases.
std::vector<PoolUse> pool_uses(const server::PublishedSnapshot& published);

// Visits the addresses within this server's share of the pools that are a host's or the network's
// own.
void for_each_set_aside(const Snapshot& snapshot,
                        const std::function<void(const Pool&, Address)>& visit);

}  // namespace leasehold::api
