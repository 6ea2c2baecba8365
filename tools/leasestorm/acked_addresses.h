#pragma once

#include <utility>

#include "base/address.h"
#include "base/prefetch.h"
#include "tools/leasestorm/huge_pages.h"
#include "tools/leasestorm/shuffle.h"

namespace leasehold::storm {

// The client to which each address was last acknowledged. Neighbouring addresses share a block,
// because servers hand them out together. The table probes linearly, so unlike a library's map it
// knows a block's cache line from the address alone, and can prefetch it.
class AckedAddresses {
 public:
  // Growing on the way would show as the server's latency.
  AckedAddresses(size_t leases, size_t links)
      : blocks_(std::bit_ceil(2 * (leases / block_size + links + 1))) {}

  void prefetch(Address address) const { prefetch_line(&blocks_[home_of(key_of(address))]); }

  // Returns the holder before.
  std::optional<uint32_t> record(Address address, uint32_t client) {
    if (2 * used_ >= blocks_.size()) grow();
    Block& block = blocks_[find(key_of(address))];
    if (!block.key) {
      block.key = key_of(address);
      ++used_;
    }
    return holder_in(std::exchange(block.holders[address.low() % block_size], client + 1));
  }

  std::optional<uint32_t> last_holder(Address address) const {
    return holder_in(blocks_[find(key_of(address))].holders[address.low() % block_size]);
  }

 private:
  static constexpr size_t block_size = 12;

  struct alignas(64) Block {
    Address key;  // None: it is unused.
    std::array<uint32_t, block_size> holders{};
  };
  using Blocks = std::vector<Block, HugePages<Block>>;

  static Address key_of(Address address) {
    return Address(Uint128{address.high()} << 64 | (address.low() / block_size + 1));
  }
  static std::optional<uint32_t> holder_in(uint32_t entry) {
    return entry != 0 ? std::optional(entry - 1) : std::nullopt;
  }

  size_t home_of(Address key) const {
    return hash_of(key.high() * golden_ratio + key.low()) & (blocks_.size() - 1);
  }

  // The key's block, or the unused one that would take it.
  size_t find(Address key) const {
    size_t at = home_of(key);
    while (blocks_[at].key != key && blocks_[at].key) at = (at + 1) & (blocks_.size() - 1);
    return at;
  }

  void grow() {
    const Blocks old = std::exchange(blocks_, Blocks(2 * blocks_.size()));
    for (const Block& block : old) {
      if (block.key) blocks_[find(block.key)] = block;
    }
  }

  Blocks blocks_;
  size_t used_ = 0;
};

}  // namespace leasehold::storm
