#include "control/server/index/row_index.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "lease-db/store.h"

namespace leasehold::server {

std::vector<Range> RowIndex::ranges_with(std::span<const IndexKey> keys) {
  const std::scoped_lock lock(mutex_);
  update();
  std::vector<Range> ranges;
  for (auto filter = filters_.begin(); filter != filters_.end(); ++filter) {
    if (filter->second.may_contain_any(keys)) ranges.push_back(range_of(filter));
  }
  return ranges;
}

void RowIndex::catch_up() {
  const std::scoped_lock lock(mutex_);
  update();
}

// The rows may be newer than the head. The events after it then bring nothing new.
void RowIndex::update() {
  std::string stream = store_.stream();
  const Seq head = store_.head();
  if (stream == stream_ && head == head_) return;
  const bool is_near = head > head_ && head - head_ <= filters_.size() * keys_when_read;
  std::vector<Range> unread;
  if (std::exchange(stream_, {}) == stream && is_near && follow_journal()) {
    for (auto filter = filters_.begin(); filter != filters_.end(); ++filter) {
      if (filter->second.size() > max_keys) unread.push_back(range_of(filter));
    }
  } else {
    filters_.clear();
    head_ = head;
    unread = {Range::everything()};
  }
  if (!unread.empty()) read_rows(unread);
  stream_ = std::move(stream);
}

// False if the events are trimmed or damaged, neither of which harms the rows.
bool RowIndex::follow_journal() {
  const auto add = [&](Seq seq, Stamp, Change change) {
    head_ = seq;
    if (change.head().state == State::none) return true;
    Filter& filter = filter_at(change.head().address)->second;
    for_each_holder_key(change, [&](IndexKey key) { filter.add(key); });
    return true;
  };
  try {
    return store_.scan_events(head_, add);
  } catch (const Error&) {
    return false;
  }
}

void RowIndex::read_rows(std::span<const Range> ranges) {
  for (const Range range : ranges) filters_[range.first] = {};
  Filter* filter = nullptr;
  Address last;
  store_.scan_rows(ranges, [&](Seq, Change row) {
    const Address address = row.head().address;
    if (filter == nullptr || address > last) {
      const auto around = filter_at(address);
      filter = &around->second;
      last = range_of(around).last;
    }
    if (filter->size() >= keys_when_read) filter = &filters_[address];
    for_each_holder_key(row, [&](IndexKey key) { filter->add(key); });
    return true;
  });
}

Range RowIndex::range_of(Filters::const_iterator filter) const {
  const auto next = std::next(filter);
  return {filter->first,
          next != filters_.end() ? Address(next->first.bits() - 1) : Range::everything().last};
}

}  // namespace leasehold::server
