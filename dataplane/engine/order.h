#pragma once

#include <atomic>
#include <variant>

#include "dataplane/leases/ledger.h"

// What control asks of a worker. Control owns an order, and all that it points to, until it is
// done.

namespace leasehold {

// Serve from this snapshot, and hold the leases against it.
struct Adopt {
  const Snapshot* snapshot;
  const Stock* stock;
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
struct Survey {
  const Snapshot* next;
  std::span<const Range> changed;  // sorted; elsewhere it has the same places and hosts
  std::span<Address> list;
  size_t* count;  // from 0; beyond the size of the list if that is too short
};

// Take in the stored addresses of the arriving links, then answer on them.
struct Load {
  std::span<const Slot> slots;  // the ended ones in the order of reuse
  Eviction eviction = Eviction::at_end;
  std::span<const Notice> observed;                        // and the relays
  std::span<const std::pair<Address, Seconds>> told_ends;  // of the shortened leases
};

// End these leases, quarantines and observations. Every worker gets the whole list.
struct TakeBack {
  struct Target {
    Address address;
    Mac mac;                  // a lease must still be this machine's, unless it is none,
    Seconds ends = infinite;  // and must end no later than this
  };

  std::span<const Target> targets;
  Event event;
};

// Take in another server's leases and quarantines, which the store has already.
struct Import {
  std::span<const Slot> slots;
};

using Task = std::variant<Adopt, Fence, Survey, Load, TakeBack, Import>;

struct Order {
  static constexpr Ticket pending = ~Ticket{0};

  Task task;
  // Once the order is carried out: the ticket that covers its changes.
  std::atomic<Ticket> done{pending};
};

}  // namespace leasehold
