#pragma once

#include <atomic>

#include "dataplane/engine/clock.h"
#include "lease-db/store.h"

namespace leasehold::server {

// Lets any thread tell that a write of the store has been waiting for the disk for seconds.
class CommitTimer {
 public:
  static constexpr Seconds timeout = 3;  // as long as a reply stays parked

  explicit CommitTimer(const Clock& clock) : clock_(clock) {}

  // As the Store's functions of these names, for one thread.
  [[nodiscard]] bool commit(Store& store, Stamp stamp) {
    return timed(&Store::commit, store, stamp);
  }
  [[nodiscard]] bool upkeep(Store& store, Stamp stamp) {
    return timed(&Store::upkeep, store, stamp);
  }

  bool is_stalled() const {
    const Seconds since = since_;
    return since != 0 && clock_.now() >= since + timeout;
  }

 private:
  bool timed(bool (Store::*write)(Stamp), Store& store, Stamp stamp) {
    since_ = clock_.now();
    const bool is_stored = (store.*write)(stamp);
    since_ = 0;
    return is_stored;
  }

  const Clock& clock_;
  std::atomic<Seconds> since_{0};  // 0 between writes
};

}  // namespace leasehold::server
