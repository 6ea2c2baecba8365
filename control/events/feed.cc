#include "control/events/feed.h"

#include <nlohmann/json.hpp>

namespace leasehold::events {
namespace {

constexpr size_t page_size = 1000;
constexpr size_t max_examined = 100'000;  // for one page, however few pass the filter

}  // namespace

Feed::Feed(const Store& store, const Clock& clock, EventFilter filter, Cursor cursor)
    : store_(store), clock_(clock), filter_(std::move(filter)), cursor_(std::move(cursor)) {}

Feed::~Feed() = default;

std::span<const Json> Feed::peek(size_t at_most) {
  if (taken_ == page_.size()) read_page();
  return std::span(page_).subspan(taken_, std::min(at_most, page_.size() - taken_));
}

void Feed::take(size_t count) {
  taken_ += count;
  if (taken_ == page_.size()) {
    cursor_ = page_end_;
  } else if (count != 0) {
    cursor_ = cursors_[taken_ - 1];
  }
}

bool Feed::is_caught_up() const { return cursor_ == Cursor{store_.stream(), store_.head()}; }

void Feed::read_page() {
  page_.clear();
  cursors_.clear();
  taken_ = 0;
  page_end_ = cursor_;
  const EventWriter writer{store_.stream(), clock_.skew()};
  const bool has_place = cursor_.stream == writer.stream && cursor_.seq <= store_.head();
  if (has_place && cursor_.states_from) return read_states(writer, *cursor_.states_from);
  if (has_place && (read_events(writer) || !page_.empty())) return;
  // The rows are read after this head, so whatever they lack is in the events that follow it.
  page_end_ = {writer.stream, store_.head(), Address()};
  add(writer.gap(page_end_.seq, clock_.wall_ms()), page_end_);
}

bool Feed::read_events(const EventWriter& writer) {
  return store_.scan_events(cursor_.seq, [&](Seq seq, Stamp stamp, Change change) {
    page_end_.seq = seq;
    if (passes(filter_, change.head().event)) add(writer.event(seq, stamp, change), page_end_);
    return page_.size() < page_size && seq - cursor_.seq < max_examined;
  });
}

void Feed::read_states(const EventWriter& writer, Address from) {
  store_.scan_rows({from, Range::everything().last}, [&](Seq, Change row) {
    page_end_.states_from = Address(row.head().address.bits() + 1);
    add(writer.state(cursor_.seq, clock_.wall_ms(), row), page_end_);
    return page_.size() < page_size;
  });
  if (page_.size() < page_size) page_end_.states_from.reset();
}

void Feed::add(Json event, const Cursor& once_taken) {
  page_.push_back(std::move(event));
  cursors_.push_back(once_taken);
}

}  // namespace leasehold::events
