#pragma once

#include "lease-db/store/journal.h"
#include "lease-db/store/rows.h"

namespace leasehold::db {

// A private copy of the journal's unfolded end: each address's last change, in address order.
//
// A batch that is trimmed while this is read has been folded, so rows that are read afterwards
// make up for it.
class Tail {
 public:
  struct Item {
    Address address;
    Place place;
    size_t copy_offset;
  };

  // Takes the changes within `ranges`, which are sorted and disjoint.
  Tail(const Journal& journal, const Progress& progress, std::span<const Range> ranges);

  std::span<const Item> items() const { return items_; }
  // Whether the journal had every change of the backlog.
  bool is_complete() const { return missing_ == 0; }
  // Visits the rows of the same ranges, with the newer of the two for an address that both have.
  void merge(const Rows& rows, const Store::RowVisitor& visit) const;

 private:
  void add(Address address, Place place, Change change);
  void keep_last_of_each();

  std::span<const Range> ranges_;
  std::vector<Item> items_;
  Buffer copies_;
  size_t missing_;
};

}  // namespace leasehold::db
