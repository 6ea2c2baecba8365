#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "lease-db/store/batch.h"

namespace leasehold::db {

// Where the journal's latest batches lie in LMDB's map, so that the writer reaches a change with no
// search of a tree and can prefetch it.
class RecentBatches {
 public:
  // Takes what Journal::settled() returns, in order.
  void add(Seq first, Bytes settled) {
    if (settled.empty()) return;
    batches_.emplace(first, settled);
    order_.push_back(first);
  }

  // Must follow each trim, which frees the bytes.
  void drop_through(Seq last) {
    for (; !order_.empty() && order_.front() <= last; order_.pop_front())
      batches_.erase(order_.front());
  }

  // The bytes from that change to the end of its batch. Empty if the batch is not here.
  Bytes from(Place place) const {
    const auto found = batches_.find(place.batch);
    return found != batches_.end() ? found->second.subspan(place.offset) : Bytes();
  }

  void prefetch(Place place) const {
    const Bytes bytes = from(place);
    if (bytes.size() < 2 * cache_line) return;
    for (const size_t at : {size_t{0}, cache_line, 2 * cache_line - 1})
      __builtin_prefetch(&bytes[at]);
  }

 private:
  static constexpr size_t cache_line = 64;

  absl::flat_hash_map<Seq, Bytes> batches_;
  std::deque<Seq> order_;
};

}  // namespace leasehold::db
