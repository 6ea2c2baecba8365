#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/address.h"
#include "base/seconds.h"

namespace leasehold {
class Store;
}  // namespace leasehold

namespace leasehold::server {

class Publisher;
class WorkerPool;

// The draining leases, counted by subnet. Reading them all takes a while, so the answer is kept
// for as long as the snapshot and their number stay the same.
class DrainStats {
 public:
  // Draining leases with no address between them that the server still gives out.
  struct Run {
    Range range;
    size_t leases = 0;
    Seconds until = 0;
  };
  struct Tally {
    size_t leases = 0;
    Range extent;
    Seconds until = 0;
    bool retired = false;
    // Shared, since there can be as many as leases, and every status takes a copy.
    std::shared_ptr<const std::vector<Run>> runs;
  };
  using BySubnet = std::map<Prefix, Tally>;  // those in no subnet are under the default Prefix

  DrainStats(const Store& store, const WorkerPool& worker_pool, const Publisher& publisher)
      : store_(store), worker_pool_(worker_pool), publisher_(publisher) {}

  BySubnet take();

 private:
  const Store& store_;
  const WorkerPool& worker_pool_;
  const Publisher& publisher_;
  std::mutex mutex_;
  uint64_t serial_ = 0;
  uint64_t count_ = 0;
  std::vector<Range> managed_;  // of that snapshot
  BySubnet found_;
};

}  // namespace leasehold::server
