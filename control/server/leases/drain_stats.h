#pragma once

#include <map>
#include <mutex>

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
  struct Tally {
    size_t leases = 0;
    Range extent;
    Seconds until = 0;
    bool retired = false;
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
  BySubnet found_;
};

}  // namespace leasehold::server
