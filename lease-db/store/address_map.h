#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <bit>

#include "lease-db/address.h"

namespace leasehold::db {

// An ordered map that is as quick as a hash table. Leases lie close together, so it keeps blocks of
// 64 neighbours: a million addresses need only some 16,000 keys hashed and kept in order.
template <class T>
class AddressMap {
 public:
  size_t size() const { return size_; }

  // A lookup misses the cache twice. For many at once, call the first for all, then the second.
  void prefetch_block(Address address) const { blocks_.prefetch(start_of(address)); }
  void prefetch_value(Address address) const {
    const auto found = blocks_.find(start_of(address));
    if (found == blocks_.end()) return;
    __builtin_prefetch(found->second.values.data() + found->second.rank(address));
  }

  const T* find(Address address) const {
    const auto found = blocks_.find(start_of(address));
    if (found == blocks_.end() || !found->second.has(address)) return nullptr;
    return &found->second.values[found->second.rank(address)];
  }

  T& operator[](Address address) {
    const auto [found, is_new] = blocks_.try_emplace(start_of(address));
    if (is_new) starts_.insert(found->first);
    Block& block = found->second;
    if (!block.has(address)) {
      block.values.emplace(block.values.begin() + block.rank(address));
      block.present |= bit_of(address);
      ++size_;
    }
    return block.values[block.rank(address)];
  }

  // Calls visit(Address start, std::span<const T>) in order, from the block that has `from`, until
  // it returns false. Returns the start of the first block that was left out.
  template <class Visitor>
  std::optional<Address> for_each_block(Address from, Visitor visit) const {
    auto start = starts_.lower_bound(start_of(from));
    for (bool more = true; more && start != starts_.end(); ++start) {
      more = visit(*start, std::span<const T>(blocks_.find(*start)->second.values));
    }
    return start != starts_.end() ? std::optional(*start) : std::nullopt;
  }

  void erase_block(Address start) {
    size_ -= blocks_.extract(start).mapped().values.size();
    starts_.erase(start);
  }

 private:
  static constexpr unsigned block_size = 64;

  struct Block {
    uint64_t present = 0;
    std::vector<T> values;  // one for each bit

    bool has(Address address) const { return (present & bit_of(address)) != 0; }
    int rank(Address address) const { return std::popcount(present & (bit_of(address) - 1)); }
  };

  struct Hash {
    size_t operator()(Address address) const { return absl::HashOf(address.high(), address.low()); }
  };

  static Address start_of(Address address) {
    return Address(address.bits() / block_size * block_size);
  }
  static uint64_t bit_of(Address address) { return uint64_t{1} << address.low() % block_size; }

  absl::flat_hash_map<Address, Block, Hash> blocks_;
  absl::btree_set<Address> starts_;
  size_t size_ = 0;
};

}  // namespace leasehold::db
