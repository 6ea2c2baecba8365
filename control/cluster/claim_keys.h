#pragma once

#include "base/address.h"
#include "control/cluster/etcd.h"

// How a cluster's claims look in etcd. docs/etcd.md has the format.

namespace leasehold::cluster {

// Reserved addresses are spread over keys, so that a change of one host rewrites little.
inline constexpr size_t reservation_shards = 256;
size_t shard_of(Address address);

inline std::string all_reservations() { return "/leasehold/reservations/"; }
inline std::string reservations_of(const std::string& cluster) {
  return all_reservations() + cluster + "/";
}

// Empty if that would be too large for etcd.
std::string claim_value(std::span<const Range> ranges);
// Throws Error.
std::vector<Range> ranges_in(const KeyValue& claim);

// Adds a few reasons at most. `wanted` is sorted and disjoint.
void find_pool_clashes(std::span<const Range> wanted, std::span<const Range> theirs,
                       std::string_view cluster, std::vector<std::string>& reasons);

}  // namespace leasehold::cluster
