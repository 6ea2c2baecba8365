#pragma once

#include <map>
#include <mutex>

#include "control/server/versions/publisher.h"
#include "lease-db/store.h"

namespace leasehold::server {

// Ends the leases of pools with `reclaim-after` whose machines stay silent. It goes in rounds: it
// lists the leases, and the NeighbourMonitor probes each. Nothing is stored, so a restart counts
// anew.
class Reclaimer {
 public:
  Reclaimer(const Store& store, WorkerPool& worker_pool, const Publisher& publisher,
            const Clock& clock)
      : store_(store), worker_pool_(worker_pool), publisher_(publisher), clock_(clock) {}

  // Reads the store and waits for the workers, so it is not for the NeighbourMonitor's thread.
  void step();

  // For the NeighbourMonitor.
  std::optional<Address> next_to_probe();
  void note_silence(Address address);
  // The machine was heard, or could not be asked.
  void start_count_again(Address address);

 private:
  struct Lease {
    Mac mac;
    Seconds ends = 0;
    Seconds silent_since = 0;  // 0 if it is not
    Seconds silent_for = 0;
  };

  std::vector<EndLeases::Target> take_silent(const Snapshot& snapshot);
  bool is_round_due(const Topology& topology);
  std::map<Address, Lease> list_leases(const Snapshot& snapshot) const;
  void start_round(std::map<Address, Lease> leases);

  const Store& store_;
  WorkerPool& worker_pool_;
  const Publisher& publisher_;
  const Clock& clock_;
  Seconds round_started_ = 0;

  std::mutex mutex_;
  std::map<Address, Lease> leases_;
  std::vector<Address> to_probe_;
  std::vector<Address> newly_silent_;
};

}  // namespace leasehold::server
