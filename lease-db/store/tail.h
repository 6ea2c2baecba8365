#pragma once

#include <memory_resource>

#include "lease-db/store/address_map.h"
#include "lease-db/store/journal.h"
#include "lease-db/store/rows.h"

namespace leasehold::db {

// A private copy of the journal's unfolded end: each address's last change, in address order.
class Tail {
 public:
  // Takes the changes within `ranges`, which are sorted and disjoint.
  Tail(const Schema& schema, const Journal& journal, std::span<const Range> ranges);

  // Visits the rows of the same ranges, with the newer of the two for an address that both have.
  void merge(const Rows& rows, const Store::RowVisitor& visit) const;

 private:
  struct Copy {
    Seq seq = 0;
    std::span<uint8_t> room;

    Change change() const { return Change(room.data()); }
  };

  void add(Copy& copy, Seq seq, Change change);
  std::vector<const Copy*> in_order() const;

  std::span<const Range> ranges_;
  AddressMap<Copy> copies_;
  std::pmr::monotonic_buffer_resource memory_;
};

}  // namespace leasehold::db
