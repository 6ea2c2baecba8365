#pragma once

#include <algorithm>
#include <vector>

#include "base/address.h"

// Questions about ranges that are sorted and disjoint.

namespace leasehold {

// Puts any into that form, by joining those that overlap.
inline std::vector<Range> merged(std::vector<Range> ranges) {
  std::ranges::sort(ranges);
  std::vector<Range> result;
  for (const Range range : ranges) {
    if (result.empty() || !result.back().overlaps(range)) result.push_back(range);
    result.back().last = std::max(result.back().last, range.last);
  }
  return result;
}

// The same for single addresses.
inline void sort_distinct(std::vector<Address>& addresses) {
  std::ranges::sort(addresses);
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
}

// The lowest that has an address in common with `range`, or null.
inline const Range* first_overlap(std::span<const Range> sorted, Range range) {
  const auto next = std::ranges::lower_bound(sorted, range.first, {}, &Range::last);
  return next != sorted.end() && next->overlaps(range) ? &*next : nullptr;
}

inline bool overlaps(std::span<const Range> sorted, Range range) {
  return first_overlap(sorted, range) != nullptr;
}

// Whether a single one holds all of `range`.
inline bool covers(std::span<const Range> sorted, Range range) {
  const Range* first = first_overlap(sorted, range);
  return first != nullptr && first->contains(range);
}

inline bool covers(std::span<const Range> sorted, Address address) {
  return overlaps(sorted, {address, address});
}

}  // namespace leasehold
