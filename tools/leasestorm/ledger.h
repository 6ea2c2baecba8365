#pragma once

#include <absl/container/flat_hash_map.h>

#include "lease-db/address.h"

namespace leasehold::storm {

// The client to which each address was last acknowledged. Neighbouring addresses share an entry,
// because servers hand them out together: the table stays small and its hot part in the cache.
class Ledger {
 public:
  // Growing on the way would show as the server's latency.
  Ledger(size_t leases, size_t links) { blocks_.reserve(leases / block_size + links); }

  void record(Address address, uint32_t client) {
    blocks_[block_of(address)][address.low() % block_size] = client + 1;
  }

  std::optional<uint32_t> last_holder(Address address) const {
    const auto block = blocks_.find(block_of(address));
    const uint32_t entry = block == blocks_.end() ? 0 : block->second[address.low() % block_size];
    return entry != 0 ? std::optional(entry - 1) : std::nullopt;
  }

 private:
  static constexpr size_t block_size = 16;
  using Block = std::pair<uint64_t, uint64_t>;

  static Block block_of(Address address) { return {address.high(), address.low() / block_size}; }

  absl::flat_hash_map<Block, std::array<uint32_t, block_size>> blocks_;
};

}  // namespace leasehold::storm
