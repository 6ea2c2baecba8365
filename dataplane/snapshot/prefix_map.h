#pragma once

#include <array>
#include <bit>

#include "dataplane/snapshot/hash.h"

namespace leasehold {

struct Subnet;

// Finds the subnet that covers an address: one hash lookup for each prefix length in use, the
// longest first. A fleet has thousands of subnets and very few lengths.
class PrefixMap {
 public:
  struct Entry {
    Prefix prefix;
    const Subnet* subnet = nullptr;
  };

  PrefixMap() = default;
  explicit PrefixMap(std::span<const Entry> entries);

  const Subnet* find(Address address, Family family) const {
    for (const Level& level : levels_[static_cast<size_t>(family)]) {
      const Cell& cell = level.cells[level.position(Address(address.bits() & level.network_mask))];
      if (cell.subnet != nullptr) [[likely]]
        return cell.subnet;
    }
    return nullptr;
  }

  unsigned least_host_bits(Family family) const {
    const auto& levels = levels_[static_cast<size_t>(family)];
    if (levels.empty()) return 0;
    const Address host_mask(~levels.front().network_mask);
    return std::popcount(host_mask.high()) + std::popcount(host_mask.low());
  }

 private:
  struct Cell {
    Address network;
    const Subnet* subnet = nullptr;
  };

  struct Level {
    Uint128 network_mask;
    unsigned shift;  // that leaves as many bits of a hash as number a cell
    std::vector<Cell> cells;

    size_t home(Address network) const {
      return fibonacci(std::rotl(network.high(), 5) ^ network.low()) >> shift;
    }
    // Of the network's cell, or of the vacant one where it would go.
    size_t position(Address network) const {
      size_t at = home(network);
      while (cells[at].network != network && cells[at].subnet != nullptr) [[unlikely]]
        at = (at + 1) % cells.size();
      return at;
    }
  };

  std::array<std::vector<Level>, 2> levels_;
};

}  // namespace leasehold
