#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <bit>

#include "lease-db/store/rows.h"

namespace leasehold::db {

struct AddressHash {
  size_t operator()(Address address) const { return absl::HashOf(address.high(), address.low()); }
};

// Each busy address's last change: an ordered map that is as quick as a hash table. Leases lie
// close together, so it keeps blocks of 64 neighbours, and a million addresses need only some
// 16,000 keys hashed and kept in order.
class Memtable {
 public:
  // Work on this many addresses at once, and their cache misses overlap.
  static constexpr size_t group_size = 32;

  size_t size() const { return size_; }

  // Takes at most a group, in order.
  void put(std::span<const Row> rows);
  // The same for lookups. What is found is valid until the next change of the table.
  void find(std::span<const Address> addresses, std::span<std::optional<Row>> found) const;

  // Copies the rows within `range` in order, and stops after `at_most`. Returns the address to go
  // on from, if there are more.
  std::optional<Address> copy(Range range, size_t at_most, RowCopies& out) const;

  // A step of a pass, which covers whole blocks.
  struct Slice {
    size_t passed = 0;  // rows that are now behind the pass, and stay
    std::optional<Address> next;
  };
  // Looks at about `count` rows, and copies those that the pass must write. It lets go of blocks
  // that have been quiet for a whole pass.
  Slice pass(const Progress& progress, size_t count, RowCopies& out);

 private:
  static constexpr unsigned block_size = 64;

  // Its rows lie in cells of one size, in the order in which their addresses came.
  class Block {
   public:
    size_t size() const { return std::popcount(present_); }
    bool has(unsigned index) const { return (present_ >> index & 1) != 0; }
    Row at(unsigned index) const { return Row::decoded(cell(index)); }
    void prefetch(unsigned index) const;
    void prefetch_all() const;
    void put(unsigned index, Row row);

    // Calls visit(unsigned index) in order, for as long as it returns true.
    template <class Visitor>
    bool for_each(Visitor visit) const {
      for (uint64_t left = present_; left != 0; left &= left - 1) {
        if (!visit(static_cast<unsigned>(std::countr_zero(left)))) return false;
      }
      return true;
    }

   private:
    uint8_t* cell(unsigned index) const { return &cells_[size_t{cell_of_[index]} * cell_bytes_]; }
    void enlarge(size_t cells, size_t cell_bytes);

    uint64_t present_ = 0;
    std::unique_ptr<uint8_t[]> cells_;
    uint16_t cell_bytes_ = 0;
    uint8_t capacity_ = 0;
    std::array<uint8_t, block_size> cell_of_{};
  };

  static Address start_of(Address address) {
    return Address(address.bits() / block_size * block_size);
  }
  static unsigned index_of(Address address) { return address.low() % block_size; }

  absl::flat_hash_map<Address, Block, AddressHash> blocks_;
  absl::btree_set<Address> starts_;
  size_t size_ = 0;
};

}  // namespace leasehold::db
