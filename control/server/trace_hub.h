#pragma once

#include <mutex>

#include "dataplane/engine/trace.h"

namespace leasehold::server {

class WorkerPool;

// Shares the workers' tracers out among those who listen. It is for any thread.
class TraceHub {
 public:
  struct Batch {
    TraceRecord record;
    uint32_t missed;  // before it, by this listener
  };

  // One filter, in force for as long as this lives.
  class Listener {
   public:
    // Throws ChangeRejected if there are max_traces already.
    Listener(TraceHub& hub, const TraceFilter& filter);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

    // What has matched since the last time. It never waits.
    std::vector<Batch> take();

   private:
    TraceHub& hub_;
    size_t seat_ = 0;
  };

  explicit TraceHub(WorkerPool& worker_pool) : worker_pool_(worker_pool) {}

 private:
  struct Inbox {
    std::vector<Batch> heard;
    uint32_t missed = 0;  // since the last of them
  };

  void collect();
  void tell_workers();

  WorkerPool& worker_pool_;
  std::mutex mutex_;
  TraceFilters filters_;
  std::array<Inbox, max_traces> inboxes_;
  size_t next_seat_ = 0;
};

}  // namespace leasehold::server
