#pragma once

#include "control/server/versions/published_snapshot.h"
#include "control/server/worker_pool.h"

namespace leasehold {
class Store;
}  // namespace leasehold

namespace leasehold::server {

// Brings snapshots into force on the workers. One thread at a time publishes; any thread reads.
class Publisher {
 public:
  Publisher(WorkerPool& worker_pool, const Store& store, uint64_t seed)
      : worker_pool_(worker_pool), store_(store), seed_(seed) {}

  // Tells what is observed, so that a link's new owner can mark it. Set it before publishing.
  std::function<std::vector<NeighbourUpdate>()> observations;

  // What such an owner must withhold.
  struct Withheld {
    Seq ended_after = ~Seq{0};
    bool is_pinned = false;
    std::vector<Prefix> reserved;
  };
  std::function<Withheld()> withheld = [] { return Withheld(); };

  // Null before the first publication.
  std::shared_ptr<const PublishedSnapshot> current() const;

  // Once this returns, the store holds every lease that `next` would drain: no more can start.
  void fence(const Snapshot* next);

  // Sorted ranges with every lease that `next` would drain or restore, and all that decides it.
  // The workers tell, which is far quicker than reading the store. For `changed`, see ListAffected.
  std::vector<Range> affected_ranges(const Snapshot& next, std::span<const Range> changed);

  // Returns once every owner has its links' leases, has checked them against the snapshot, and has
  // the outcome on disk.
  void publish(Snapshot snapshot, Eviction eviction, const ChangeScope& scope = {});
  // For a standby, which fills the tables itself. The next publication finds the leases there.
  void prepare(Snapshot snapshot);

 private:
  // Returns the one before.
  std::shared_ptr<const PublishedSnapshot> adopt(Snapshot snapshot, Eviction eviction,
                                                 const ChangeScope& scope);
  void load_arriving(const Topology* before, const Topology& after, Eviction eviction);

  WorkerPool& worker_pool_;
  const Store& store_;
  const uint64_t seed_;
  bool has_loaded_ = false;
  mutable std::mutex mutex_;
  std::shared_ptr<const PublishedSnapshot> current_;
};

}  // namespace leasehold::server
