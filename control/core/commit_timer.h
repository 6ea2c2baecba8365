#pragma once

#include <atomic>

#include "dataplane/engine/clock.h"
#include "lease-db/store.h"

namespace leasehold {

// Lets any thread tell that the writer's commit has been waiting for the disk for seconds.
class CommitTimer {
 public:
  static constexpr Seconds patience = 3;  // as long as a reply stays parked

  explicit CommitTimer(const Clock& clock) : clock_(clock) {}

  // As Store::commit().
  [[nodiscard]] bool commit(Store& store, Stamp stamp) {
    since_ = clock_.now();
    const bool is_stored = store.commit(stamp);
    since_ = 0;
    return is_stored;
  }

  bool is_stalled() const {
    const Seconds since = since_;
    return since != 0 && clock_.now() >= since + patience;
  }

 private:
  const Clock& clock_;
  std::atomic<Seconds> since_{0};  // 0 between commits
};

}  // namespace leasehold
