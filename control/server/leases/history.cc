#include "control/server/leases/history.h"

#include <algorithm>
#include <deque>

namespace leasehold::server {
namespace {

// The journal reads forwards only, so it is searched in windows, the latest first.
constexpr uint64_t window_size = 32'768;

struct Window {
  std::deque<History::Entry> entries;
  Seq first = 0;
  Stamp since;
};

// Keeps the last `room` wanted events. If there are more, the window shrinks to those.
std::optional<Window> search(const Store& store, Seq first, Seq last, size_t room,
                             const std::function<bool(Change)>& is_wanted) {
  Window window{.first = first};
  const bool retained = store.scan_events(first - 1, [&](Seq seq, Stamp stamp, Change change) {
    if (seq == first) window.since = stamp;
    if (!is_wanted(change)) return seq < last;
    window.entries.push_back({seq, stamp, {change.bytes().begin(), change.bytes().end()}});
    if (window.entries.size() > room) {
      window.entries.pop_front();
      window.first = window.entries.front().seq;
      window.since = window.entries.front().stamp;
    }
    return seq < last;
  });
  return retained ? std::optional(std::move(window)) : std::nullopt;
}

// Of the events that are left. The earliest is always read, since it tells how far back they go.
EventRange next_window(EventRange left, std::span<const EventRange> unwanted) {
  Seq floor = left.first;
  for (auto each = unwanted.rbegin(); each != unwanted.rend(); ++each) {
    const EventRange range = *each;
    if (range.first > left.last) continue;
    if (range.last < left.last) {
      floor = std::max(floor, range.last + 1);
      break;
    }
    left.last = std::max(left.first, range.first - 1);
    if (left.last == left.first) break;
  }
  return {left.last - std::min(window_size - 1, left.last - floor), left.last};
}

}  // namespace

History recent_history(const Store& store, const std::function<bool(Change)>& is_wanted,
                       const HistoryBounds& bounds, std::span<const EventRange> unwanted) {
  const auto deadline = std::chrono::steady_clock::now() + bounds.time;
  const Seq oldest = store.oldest();
  const Seq head = store.head();
  const uint64_t retained = head + 1 - oldest;
  const uint64_t most = std::min(retained, bounds.searched);
  History history;
  while (history.searched < most && history.entries.size() < bounds.entries) {
    const auto [first, last] = next_window({head + 1 - most, head - history.searched}, unwanted);
    const auto window =
        search(store, first, last, bounds.entries - history.entries.size(), is_wanted);
    if (!window) break;
    history.entries.insert(history.entries.begin(), window->entries.begin(), window->entries.end());
    history.searched = head + 1 - window->first;
    history.since = window->since;
    if (std::chrono::steady_clock::now() >= deadline) break;
  }
  history.is_whole = history.searched == retained;
  return history;
}

}  // namespace leasehold::server
