#include "lease-db/store/tail.h"

#include <algorithm>

namespace leasehold::db {
namespace {

bool covers(std::span<const Range> ranges, Address address) {
  const auto range = std::ranges::lower_bound(ranges, address, {}, &Range::last);
  return range != ranges.end() && range->first <= address;
}

}  // namespace

Tail::Tail(const Journal& journal, const Progress& progress, std::span<const Range> ranges)
    : ranges_(ranges), missing_(progress.backlog()) {
  journal.scan(progress.folded, progress.head, [&](const Batch& batch) {
    missing_ -= batch.head().count;
    return batch.for_each([&](Place place, Change change) {
      const ChangeHead head = change.head();
      const bool pending =
          head.state != State::none && !progress.is_in_rows(place.seq(), head.address);
      if (pending && covers(ranges, head.address)) add(head.address, place, change);
      return true;
    });
  });
  keep_last_of_each();
}

void Tail::add(Address address, Place place, Change change) {
  const Bytes bytes = change.bytes();
  items_.push_back({address, place, copies_.size()});
  copies_.insert(copies_.end(), bytes.begin(), bytes.end());
}

void Tail::keep_last_of_each() {
  std::ranges::reverse(items_);
  std::ranges::stable_sort(items_, {}, [](const Item& item) { return item.address.bits(); });
  items_.erase(std::ranges::unique(items_, {}, &Item::address).begin(), items_.end());
}

void Tail::merge(const Rows& rows, const Store::RowVisitor& visit) const {
  auto item = items_.begin();
  const auto visit_item = [&] {
    const Item& taken = *item++;
    return visit(taken.place.seq(), Change(&copies_[taken.copy_offset]));
  };
  const auto visit_row = [&](Seq seq, Change row) {
    const Address address = row.head().address;
    while (item != items_.end() && item->address < address) {
      if (!visit_item()) return false;
    }
    if (item != items_.end() && item->address == address) {
      if (item->place.seq() > seq) return visit_item();
      ++item;
    }
    return visit(seq, row);
  };
  if (!std::ranges::all_of(ranges_, [&](Range range) { return rows.scan(range, visit_row); })) {
    return;
  }
  while (item != items_.end() && visit_item()) {
  }
}

}  // namespace leasehold::db
