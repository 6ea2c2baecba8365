#pragma once

#include "lease-db/store/address_map.h"
#include "lease-db/store/batch.h"
#include "lease-db/store/progress.h"

namespace leasehold::db {

// Calls visit(T&, Place, Change) in order, for each change of `batch` that folding has yet to come
// to and whose address is wanted, with that address's entry in `index`.
template <class T, class Wanted, class Visitor>
void for_each_pending(const Batch& batch, const Progress& progress, AddressMap<T>& index,
                      Wanted is_wanted, Visitor visit) {
  // In groups, so that their cache misses overlap.
  constexpr size_t group_size = 32;
  std::vector<std::pair<Place, Change>> group;
  group.reserve(group_size);
  const auto visit_group = [&] {
    for (const auto& [place, change] : group) index.prefetch_value(change.head().address);
    for (const auto& [place, change] : group) visit(index[change.head().address], place, change);
    group.clear();
  };
  batch.for_each([&](Place place, Change change) {
    const ChangeHead head = change.head();
    if (!progress.is_pending(place.seq(), head) || !is_wanted(head.address)) return true;
    index.prefetch_block(head.address);
    group.emplace_back(place, change);
    if (group.size() == group_size) visit_group();
    return true;
  });
  visit_group();
}

}  // namespace leasehold::db
