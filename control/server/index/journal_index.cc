#include "control/server/index/journal_index.h"

#include <utility>

#include "base/error.h"
#include "lease-db/store.h"

namespace leasehold::server {

std::vector<EventRange> JournalIndex::ranges_without(std::span<const IndexKey> keys) {
  const std::scoped_lock lock(mutex_);
  update();
  std::vector<EventRange> ranges;
  for (const auto& [events, filter] : blocks_) {
    if (filter.may_contain_any(keys)) continue;
    if (ranges.empty() || ranges.back().last + 1 != events.first) ranges.push_back(events);
    ranges.back().last = events.last;
  }
  return ranges;
}

void JournalIndex::catch_up() {
  const std::scoped_lock lock(mutex_);
  update();
}

void JournalIndex::update() {
  const Seq head = store_.head();
  const Seq unwanted = std::max(store_.oldest() - 1, head - std::min(head, max_events));
  const std::string stream = store_.stream();
  if (std::exchange(stream_, stream) != stream ||
      (!blocks_.empty() && blocks_.back().events.last > head))
    blocks_.clear();
  while (!blocks_.empty() && blocks_.front().events.last <= unwanted) blocks_.pop_front();

  const auto add = [&](Seq seq, Stamp, Change change) {
    if (blocks_.empty() || blocks_.back().filter.size() >= max_keys)
      blocks_.emplace_back().events.first = seq;
    Block& block = blocks_.back();
    block.events.last = seq;
    block.filter.add(key_of(change.head().address));
    for_each_holder_key(change, [&](IndexKey key) { block.filter.add(key); });
    return true;
  };
  try {
    if (!store_.scan_events(blocks_.empty() ? unwanted : blocks_.back().events.last, add))
      blocks_.clear();
  } catch (const Error&) {
    return;  // the index ends before a damaged batch, and a search that gets there reports it
  }
}

}  // namespace leasehold::server
