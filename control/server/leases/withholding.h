#pragma once

#include "control/server/commit/committer.h"
#include "control/server/leases/other_nodes.h"
#include "control/server/versions/publisher.h"

namespace leasehold::server {

// Decides how long the workers keep an address from other machines, once its lease has ended or its
// reservation has changed: until the live nodes have confirmed that, and for as long as a dead one
// may be serving it. All calls but the first are made between changes of the configuration.
class Withholding {
 public:
  Withholding(const Store& store, WorkerPool& workers, Committer& committer)
      : store_(store), workers_(workers), committer_(committer) {}

  // Without this call nothing is withheld. `latest_end` is that of a Snapshot.
  void begin(const OtherNodes& others, Seconds latest_end);
  Seconds latest_end() const { return latest_end_; }
  // Once the leases are loaded.
  void pin();
  // `others` must have been read since the last call returned.
  void follow(const OtherNodes& others);

  // Puts into a version's batch the reservations that it takes from their machines.
  std::vector<Prefix> stage(const Snapshot& before, const Snapshot& next, const ChangeScope& scope,
                            WriteBatch& batch) const;
  // Once that batch is stored.
  void withhold(uint32_t version, std::vector<Prefix> reserved);

  Publisher::Withheld terms() const;

 private:
  struct ChangedReservations {
    std::string key;  // of their document
    std::vector<Prefix> reserved;
  };

  Pinning pinning() const;
  void forget_reservations();

  const Store& store_;
  WorkerPool& workers_;
  Committer& committer_;
  bool has_begun_ = false;
  Seconds latest_end_ = infinite;
  OtherNodes others_;
  std::vector<ChangedReservations> changes_;
  // The round that is under way covers the events up to this one, and the first so many changes.
  Seq round_head_ = 0;
  size_t round_changes_ = 0;
};

// Of the finite ones, or a day if there is none.
Seconds longest_lease_time(const Snapshot& snapshot);

}  // namespace leasehold::server
