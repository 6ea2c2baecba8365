#pragma once

#include "dataplane/engine/channel.h"
#include "dataplane/engine/worker_command.h"
#include "dataplane/leases/allocator.h"
#include "dataplane/leases/conflict_marker.h"

namespace leasehold {

// A worker's work for the control side: commands, updates, expiry and growth. All of it goes in
// slices of a few microseconds, between bursts.
class ControlTasks {
 public:
  static constexpr size_t slice = 128;

  ControlTasks(unsigned worker, Channel& channel, LeaseManager& lease_manager, Allocator& allocator)
      : worker_(worker), channel_(channel), lease_manager_(lease_manager), allocator_(allocator) {}

  // False if there was nothing to do.
  bool do_slice();

  // Whether the links marked as arriving have yet to be loaded.
  bool awaits_load() const { return awaits_load_; }

  // Counts what may let a held request go on: a command done, an update, more memory.
  uint64_t generation() const { return generation_; }

 private:
  bool grow();
  bool expire();
  bool run_command();
  bool take_updates();

  // Each does a slice of its command, and returns true once it is finished.
  bool execute(const Adopt& adopt);
  bool execute(const Fence& fence);
  bool execute(const ListAffected& command);
  bool execute(const Load& load);
  bool execute(const EndLeases& end_leases);
  bool execute(const EvictLeases& evict_leases);
  bool execute(const Import& imported);
  bool execute(const Withhold& withhold);
  bool execute(const Pin& pin);
  bool execute(const EndRound& end_round);
  bool execute(const Replay& replay);
  bool execute(const Mirror& mirror);

  bool empty_closed_pools(const PoolStates& pool_states);
  bool take_in(std::span<const Slot> slots);
  bool mark(const Load& load);
  bool take_in(const Withhold& withhold, size_t first);
  template <class Visitor>
  bool sweep(const HostIndex& hosts, std::span<const Range> changed, Visitor visit);
  bool review_all();
  bool review_ranges(std::span<const Range> ranges);
  bool review_named(const Adopt& adopt);
  void review(Slot& slot);
  bool owns(Address address) const;

  unsigned worker_;
  Channel& channel_;
  LeaseManager& lease_manager_;
  Allocator& allocator_;
  ConflictMarker conflict_marker_{lease_manager_};

  WorkerCommand* command_ = nullptr;
  bool begun_ = false;
  size_t closed_pools_done_ = 0;
  size_t progress_ = 0;
  SlotId next_in_ranges_ = 0;
  bool awaits_load_ = false;
  uint64_t generation_ = 0;
  bool loaded_ = false;       // the rows are in, and are being reviewed
  bool owes_review_ = false;  // of leases on arriving links

  Seconds expiring_before_ = 0;
  SlotId next_to_expire_ = 0;
};

}  // namespace leasehold
