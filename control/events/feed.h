#pragma once

#include "control/config/notify_config.h"
#include "control/events/cursor.h"
#include "control/events/event_json.h"

namespace leasehold::events {

// What a consumer is owed next, read ahead from the store a page at a time: the journal's events
// or, if its cursor has no place in the journal, a gap and then every address's state.
class Feed {
 public:
  Feed(const Store& store, const Clock& clock, EventFilter filter, Cursor cursor);
  ~Feed();

  // The same events until they are taken. None may also mean that the filter passed none of a page.
  std::span<const Json> peek(size_t at_most);
  void take(size_t count);

  const Cursor& cursor() const { return cursor_; }
  bool is_caught_up() const;

 private:
  void read_page();
  bool read_events(const EventWriter& writer);
  void read_states(const EventWriter& writer, Address from);
  void add(Json event, const Cursor& once_taken);

  const Store& store_;
  const Clock& clock_;
  const EventFilter filter_;
  Cursor cursor_;

  std::vector<Json> page_;
  std::vector<Cursor> cursors_;  // once each of the page is taken
  Cursor page_end_;
  size_t taken_ = 0;
};

}  // namespace leasehold::events
