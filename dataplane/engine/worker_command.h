#pragma once

#include <atomic>
#include <variant>

#include "dataplane/leases/lease_manager.h"

// What control asks of a worker. Control owns a command, and all that it points to, until it is
// done.

namespace leasehold {

// Serve from this snapshot, and check the leases against it.
struct Adopt {
  const Snapshot* snapshot;
  const PoolStates* pool_states;
  Eviction eviction = Eviction::at_end;
  // Unless `everything` is set, only these can be touched by the change.
  bool everything = true;
  std::span<const Address> addresses;
  std::span<const Mac> macs;
  std::span<const Range> ranges;  // sorted and disjoint
};

// Start no lease that this snapshot would drain, until the next Adopt. Null lifts the fence.
struct Fence {
  const Snapshot* next;
};

// List the leases that this snapshot may drain or restore, and the reserved addresses on which
// that depends. It changes nothing.
struct ListAffected {
  const Snapshot* next;
  std::span<const Range> changed;  // sorted; elsewhere it has the same places and hosts
  std::span<Address> list;
  size_t* count;  // from 0; beyond the size of the list if that is too short
};

// Keep these addresses, whose hosts have changed, from everybody. Every worker gets the whole list.
struct Withhold {
  std::span<const Prefix> reserved;
  bool is_pinned = false;
};

// Take in the stored addresses of the arriving links, then answer on them.
struct Load {
  std::span<const Slot> slots;  // the ended ones in the order of reuse
  Eviction eviction = Eviction::at_end;
  std::span<const NeighbourUpdate> observed;               // and the relays
  std::span<const std::pair<Address, Seconds>> told_ends;  // of the shortened leases
  Withhold withhold;
};

// End these leases, quarantines and observations. Every worker gets the whole list.
struct EndLeases {
  struct Target {
    Address address;
    Mac mac;                  // a lease must still be this machine's, unless it is none,
    Seconds ends = infinite;  // and must end no later than this
  };

  std::span<const Target> targets;
  Event event;
};

// Refuse the next renewal of those of these leases that drain. Every worker gets the whole list.
struct EvictLeases {
  std::span<const EndLeases::Target> targets;
};

// Take in another server's leases and quarantines, which the store has already.
struct Import {
  std::span<const Slot> slots;
};

// Which addresses are to stay with their holders, because of a node that is out of reach.
enum class Pinning : uint8_t { none, leases, all_that_were_leased };

struct Pin {
  Pinning pinning;
};

// Every node has heard of the ends in this round, so free their addresses and begin the next.
struct EndRound {};

// Take in what other nodes have done without the cluster. Every worker gets the whole list.
struct Replay {
  std::span<const Change> changes;
  std::atomic<size_t>* conflicts;  // counts the leases whose addresses have other holders here
};

// On a standby: put these in the place of what the table has, and judge nothing.
struct Mirror {
  std::span<const Slot> slots;
  std::span<const Seconds> told_ends;  // one for each
};

using Task = std::variant<Adopt, Fence, ListAffected, Load, EndLeases, EvictLeases, Import,
                          Withhold, Pin, EndRound, Replay, Mirror>;

struct WorkerCommand {
  static constexpr ChangeOffset pending = ~ChangeOffset{0};

  Task task;
  // Once the command is carried out: the offset that covers its changes.
  std::atomic<ChangeOffset> done{pending};
};

}  // namespace leasehold
