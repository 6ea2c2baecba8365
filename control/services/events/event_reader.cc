#include "control/services/events/event_reader.h"

namespace leasehold::services {
namespace {

constexpr size_t page_size = 1000;
constexpr size_t max_examined = 100'000;  // for one page, however few pass the filter

}  // namespace

EventReader::EventReader(const Store& store, const Clock& clock, config::EventFilter filter,
                         ConsumerCursor cursor)
    : store_(store), clock_(clock), filter_(std::move(filter)), cursor_(std::move(cursor)) {}

EventReader::~EventReader() = default;

std::span<const LeaseEvent> EventReader::peek(size_t at_most) {
  if (taken_ == page_.size()) read_page();
  return std::span(page_).subspan(taken_, std::min(at_most, page_.size() - taken_));
}

void EventReader::take(size_t count) {
  taken_ += count;
  if (taken_ == page_.size()) {
    cursor_ = page_end_;
  } else if (count != 0) {
    cursor_ = cursors_[taken_ - 1];
  }
}

bool EventReader::is_caught_up() const {
  return cursor_ == ConsumerCursor{store_.stream(), store_.head()};
}

void EventReader::read_page() {
  page_.clear();
  cursors_.clear();
  taken_ = 0;
  page_end_ = cursor_;
  const EventFactory factory{store_.stream(), clock_.skew()};
  const bool has_place = cursor_.stream == factory.stream && cursor_.seq <= store_.head();
  if (has_place && cursor_.states_from) return read_states(factory, *cursor_.states_from);
  if (has_place && (read_events(factory) || !page_.empty())) return;
  // The rows are read after this head, so whatever they lack is in the events that follow it.
  page_end_ = {factory.stream, store_.head(), Address()};
  add(factory.gap(page_end_.seq, clock_.wall_ms()), page_end_);
}

bool EventReader::read_events(const EventFactory& factory) {
  return store_.scan_events(cursor_.seq, [&](Seq seq, Stamp stamp, Change change) {
    page_end_.seq = seq;
    if (config::passes(filter_, change.type())) add(factory.change(seq, stamp, change), page_end_);
    return page_.size() < page_size && seq - cursor_.seq < max_examined;
  });
}

void EventReader::read_states(const EventFactory& factory, Address from) {
  store_.scan_rows({from, Range::everything().last}, [&](Seq, Change row) {
    page_end_.states_from = Address(row.head().address.bits() + 1);
    add(factory.state(cursor_.seq, clock_.wall_ms(), row), page_end_);
    return page_.size() < page_size;
  });
  if (page_.size() < page_size) page_end_.states_from.reset();
}

void EventReader::add(LeaseEvent event, const ConsumerCursor& once_taken) {
  page_.push_back(std::move(event));
  cursors_.push_back(once_taken);
}

}  // namespace leasehold::services
