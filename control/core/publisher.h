#pragma once

#include "control/core/crew.h"

namespace leasehold {

class Store;

// A snapshot in force, with the state of its pools.
struct Edition {
  Snapshot snapshot;
  std::shared_ptr<const Stock> stock;
};

// Which leases a change can touch.
struct Scope {
  bool everything = true;
  std::vector<Address> addresses;
  std::vector<Mac> macs;
  std::vector<Range> ranges;  // sorted and disjoint
};

// Brings snapshots into force on the workers. One thread at a time publishes; any thread reads.
class Publisher {
 public:
  Publisher(Crew& crew, const Store& store, uint64_t seed)
      : crew_(crew), store_(store), seed_(seed) {}

  // Tells what is observed, so that a link's new owner can mark it. Set it before publishing.
  std::function<std::vector<Notice>()> observations;

  // Null before the first publication.
  std::shared_ptr<const Edition> current() const;

  // Once this returns, the store holds every lease that `next` would drain: no more can start.
  void fence(const Snapshot* next);

  // Sorted ranges with every lease that `next` would drain or restore, and all that decides it.
  // The workers tell, which is far quicker than reading the store. For `changed`, see Survey.
  std::vector<Range> survey(const Snapshot& next, std::span<const Range> changed);

  // Returns once every owner has its links' leases, has held them against the snapshot, and has
  // the outcome on disk.
  void publish(Snapshot snapshot, Eviction eviction, const Scope& scope = {});

 private:
  void load_arriving(const Topology* before, const Topology& after, Eviction eviction);

  Crew& crew_;
  const Store& store_;
  const uint64_t seed_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Edition> current_;
};

}  // namespace leasehold
