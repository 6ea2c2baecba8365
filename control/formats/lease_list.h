#pragma once

#include "control/formats/lease_record.h"

namespace leasehold::formats {

// Records by the million, each in about the size of a stored row.
class LeaseList {
 public:
  void add(const LeaseRecord& record);
  // Sorts by address, and keeps the record of each that was added last.
  void keep_latest();

  size_t size() const { return entries_.size(); }
  Address address(size_t index) const { return entries_[index].address; }
  LeaseRecord operator[](size_t index) const;

 private:
  struct Entry {
    Address address;
    size_t offset;
  };

  std::vector<Entry> entries_;
  Buffer rows_;
};

}  // namespace leasehold::formats
