#pragma once

#include "control/server/versions/publisher.h"

namespace leasehold::server {

// The workers with their tables, and the snapshot that they are on. A standby keeps these filled,
// and hands them to the Server that takes over.
struct LeaseTables {
  LeaseTables(const WorkerPoolOptions& options, const Store& store, const Clock& clock)
      : workers(options, clock, blocker), publisher(workers, store, options.seed) {}

  Blocker blocker;
  WorkerPool workers;
  Publisher publisher;
};

}  // namespace leasehold::server
