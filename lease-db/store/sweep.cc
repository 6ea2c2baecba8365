#include "lease-db/store/sweep.h"

#include <algorithm>

namespace leasehold::db {
namespace {

constexpr size_t min_sorted_at_once = 64;

constexpr auto by_address = [](const Sweep::Item& a, const Sweep::Item& b) {
  return a.address.bits() < b.address.bits();
};

}  // namespace

std::span<const Sweep::Item> Sweep::first(size_t count) {
  count = std::min(count, size());
  while (sorted_ < dropped_ + count) {
    Item* const unsorted = &items_[sorted_];
    const size_t length = fences_.back() - sorted_;
    if (length > std::max(count, min_sorted_at_once)) {
      std::nth_element(unsorted, unsorted + length / 2, unsorted + length, by_address);
      fences_.push_back(sorted_ + length / 2);
    } else {
      std::sort(unsorted, unsorted + length, by_address);
      sorted_ += length;
      fences_.pop_back();
    }
  }
  return std::span(items_).subspan(dropped_, count);
}

}  // namespace leasehold::db
