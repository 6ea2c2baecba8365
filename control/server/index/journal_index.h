#pragma once

#include <deque>
#include <mutex>

#include "control/server/index/bloom_filter.h"
#include "control/server/index/keys.h"

namespace leasehold {
class Store;
}  // namespace leasehold

namespace leasehold::server {

// Consecutive events. Both ends are included.
struct EventRange {
  Seq first = 0;
  Seq last = 0;
};

// Tells which of the latest events a search for an address, a MAC or a host may skip. It has a
// filter for each range of a few thousand events, which takes under four bytes an event. It follows
// the journal, so no writer knows of it. Any thread may use it.
class JournalIndex {
 public:
  static constexpr uint64_t max_events = 4'000'000;

  explicit JournalIndex(const Store& store) : store_(store) {}

  // No event in them has one of the keys. They are in order.
  std::vector<EventRange> ranges_without(std::span<const IndexKey> keys);

  // Spares the next question this work.
  void catch_up();

 private:
  static constexpr size_t max_keys = 4096;

  struct Block {
    EventRange events;
    BloomFilter<max_keys * 10 / 8> filter;
  };

  void update();

  const Store& store_;
  std::mutex mutex_;
  std::string stream_;
  std::deque<Block> blocks_;  // with no gap between them
};

}  // namespace leasehold::server
