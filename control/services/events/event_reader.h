#pragma once

#include "control/config/notify_config.h"
#include "control/services/events/cursor.h"
#include "control/services/events/lease_event.h"
#include "dataplane/engine/clock.h"

namespace leasehold::services {

// What a consumer is owed next, read ahead from the store a page at a time: the journal's events
// or, if its cursor has no place in the journal, a gap and then every address's state.
class EventReader {
 public:
  EventReader(const Store& store, const Clock& clock, config::EventFilter filter,
              ConsumerCursor cursor);
  ~EventReader();

  // The same events until they are taken. None may also mean that the filter passed none of a page.
  std::span<const LeaseEvent> peek(size_t at_most);
  void take(size_t count);

  const ConsumerCursor& cursor() const { return cursor_; }
  bool is_caught_up() const;

 private:
  void read_page();
  bool read_events(const EventFactory& factory);
  void read_states(const EventFactory& factory, Address from);
  void add(LeaseEvent event, const ConsumerCursor& once_taken);

  const Store& store_;
  const Clock& clock_;
  const config::EventFilter filter_;
  ConsumerCursor cursor_;

  std::vector<LeaseEvent> page_;
  std::vector<ConsumerCursor> cursors_;  // once each of the page is taken
  ConsumerCursor page_end_;
  size_t taken_ = 0;
};

}  // namespace leasehold::services
