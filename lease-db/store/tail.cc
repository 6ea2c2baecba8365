#include "lease-db/store/tail.h"

#include <algorithm>
#include <utility>

#include "lease-db/ranges.h"
#include "lease-db/store/failure.h"
#include "lease-db/store/replay.h"

namespace leasehold::db {

Tail::Tail(const Schema& schema, const Journal& journal, std::span<const Range> ranges)
    : ranges_(ranges) {
  Progress progress = schema.progress();
  const auto copy_batch = [&](const Batch& batch) {
    for_each_pending(
        batch, progress, copies_, [&](Address address) { return covers(ranges, address); },
        [&](Copy& copy, Place place, Change change) { add(copy, place.seq(), change); });
    return true;
  };
  // A batch that is trimmed meanwhile has been folded, or overtaken by changes after `head`.
  while (!journal.scan_unfolded(progress, copy_batch)) {
    const Seq folded = std::exchange(progress, schema.progress()).folded;
    if (progress.folded == folded)
      throw Damage("the journal has lost changes that were not folded yet");
  }
}

void Tail::add(Copy& copy, Seq seq, Change change) {
  const Bytes bytes = change.bytes();
  if (copy.room.size() < bytes.size())
    copy.room = {static_cast<uint8_t*>(memory_.allocate(bytes.size(), 1)), bytes.size()};
  copy.seq = seq;
  std::ranges::copy(bytes, copy.room.begin());
}

std::vector<const Tail::Copy*> Tail::in_order() const {
  std::vector<const Copy*> ordered;
  ordered.reserve(copies_.size());
  copies_.for_each_block(Address(), [&](Address, std::span<const Copy> block) {
    for (const Copy& copy : block) ordered.push_back(&copy);
    return true;
  });
  return ordered;
}

void Tail::merge(const Rows& rows, const Store::RowVisitor& visit) const {
  constexpr ptrdiff_t lookahead = 8;
  const std::vector<const Copy*> own = in_order();
  auto next = own.begin();
  const auto visit_own = [&] {
    if (own.end() - next > lookahead) {
      __builtin_prefetch(&next[lookahead]->room.front());
      __builtin_prefetch(&next[lookahead]->room.back());
    }
    const Copy& copy = **next++;
    return visit(copy.seq, copy.change());
  };
  const auto visit_row = [&](Seq seq, Change row) {
    const Address address = row.head().address;
    while (next != own.end() && (*next)->change().head().address < address) {
      if (!visit_own()) return false;
    }
    if (next != own.end() && (*next)->change().head().address == address) {
      if ((*next)->seq > seq) return visit_own();
      ++next;
    }
    return visit(seq, row);
  };
  if (!std::ranges::all_of(ranges_, [&](Range range) { return rows.scan(range, visit_row); })) {
    return;
  }
  while (next != own.end() && visit_own()) {
  }
}

}  // namespace leasehold::db
