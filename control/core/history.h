#pragma once

#include <chrono>

#include "lease-db/store.h"

namespace leasehold {

// The journal has no index, so a search goes back from its head until one of these is reached.
struct HistoryBounds {
  size_t entries = 20;
  uint64_t searched = 4'000'000;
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

History recent_history(const Store& store, const std::function<bool(Change)>& is_wanted,
                       const HistoryBounds& bounds = {});

}  // namespace leasehold
