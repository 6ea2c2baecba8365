#pragma once

#include <chrono>

#include "control/server/index/journal_index.h"
#include "lease-db/store.h"

namespace leasehold::server {

// A search goes back from the journal's head until one of these is reached.
struct HistoryBounds {
  size_t entries = 20;
  uint64_t searched = JournalIndex::max_events;
  std::chrono::milliseconds time{500};
};

struct History {
  struct Entry {
    Seq seq;
    Stamp stamp;
    Buffer change;
  };

  std::vector<Entry> entries;  // the oldest first
  uint64_t searched = 0;       // events, up to the head; no wanted one among them is left out
  Stamp since;                 // of the first of those
  bool is_whole = false;       // they are all that the journal retains
};

// The `unwanted` events, which are in order, count as searched without being read.
History recent_history(const Store& store, const std::function<bool(Change)>& is_wanted,
                       const HistoryBounds& bounds = {}, std::span<const EventRange> unwanted = {});

}  // namespace leasehold::server
