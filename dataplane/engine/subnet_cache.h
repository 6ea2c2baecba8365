#pragma once

#include "base/prefetch.h"
#include "dataplane/snapshot/topology.h"

namespace leasehold {

// The subnet that was last found near an address. It is a guess, which the subnet's own range
// confirms, so this table is a fraction of the topology's and stays in the cache.
class SubnetCache {
 public:
  using Cell = const Subnet*;

  SubnetCache() { cells_.fill(&no_subnet); }

  void clear(const Topology& topology) {
    cells_.fill(&no_subnet);
    host_bits4_ = std::min(topology.least_host_bits(Family::v4), 32U);
    const unsigned host_bits6 = topology.least_host_bits(Family::v6);
    network_mask6_ = host_bits6 < 128 ? Address(~Uint128{0} << host_bits6) : Address();
  }

  // Where the guess for an address is, which it prefetches.
  const Cell* look_ahead(Address address, Family family) const {
    const Cell* cell = &cells_[cell_of(address, family)];
    prefetch_line(cell);
    return cell;
  }
  void remember(Address address, Family family, const Subnet& subnet) {
    if (!subnet.retired && subnet.range.contains(address))
      cells_[cell_of(address, family)] = &subnet;
  }

 private:
  static constexpr unsigned cell_bits = 14;
  static constexpr size_t cells_per_family = size_t{1} << cell_bits;

  size_t cell_of(Address address, Family family) const {
    const uint64_t network = family == Family::v4 ? address.low() >> host_bits4_
                                                  : (address.high() & network_mask6_.high()) +
                                                        (address.low() & network_mask6_.low());
    // Each family has its own half, or an IPv4-mapped link-address would find an IPv4 subnet.
    return (family == Family::v4 ? 0 : cells_per_family) + (fibonacci(network) >> (64 - cell_bits));
  }

  unsigned host_bits4_ = 0;
  Address network_mask6_;
  std::array<Cell, 2 * cells_per_family> cells_;
};

}  // namespace leasehold
