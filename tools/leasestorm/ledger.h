#pragma once

#include <absl/container/flat_hash_map.h>

#include "lease-db/address.h"
#include "tools/leasestorm/huge_pages.h"

namespace leasehold::storm {

// The client to which each address was last acknowledged. Neighbouring addresses share an entry,
// because servers hand them out together: the table stays small and its hot part in the cache.
class Ledger {
 public:
  // Growing on the way would show as the server's latency.
  Ledger(size_t leases, size_t links) { blocks_.reserve(leases / block_size + links); }

  void prefetch(Address address) const { blocks_.prefetch(block_of(address)); }

  // Returns the holder before.
  std::optional<uint32_t> record(Address address, uint32_t client) {
    return holder_in(
        std::exchange(blocks_[block_of(address)][address.low() % block_size], client + 1));
  }

  std::optional<uint32_t> last_holder(Address address) const {
    const auto block = blocks_.find(block_of(address));
    return holder_in(block == blocks_.end() ? 0 : block->second[address.low() % block_size]);
  }

 private:
  static constexpr size_t block_size = 12;  // With its key, a block is as big as a cache line.
  using Block = std::pair<uint64_t, uint64_t>;
  using Holders = std::array<uint32_t, block_size>;

  static Block block_of(Address address) { return {address.high(), address.low() / block_size}; }
  static std::optional<uint32_t> holder_in(uint32_t entry) {
    return entry != 0 ? std::optional(entry - 1) : std::nullopt;
  }

  absl::flat_hash_map<Block, Holders, absl::Hash<Block>, std::equal_to<>,
                      HugePages<std::pair<const Block, Holders>>>
      blocks_;
};

}  // namespace leasehold::storm
