#pragma once

#include "control/api/process.h"
#include "dataplane/snapshot/snapshot.h"

namespace leasehold::api {

// The addresses and prefixes that hosts have reserved in one subnet, in its pools or outside them.
// It points into a snapshot.
struct ReservationUse {
  struct Reservation {
    Address address;
    bool is_leased = false;
  };

  const Subnet* subnet;
  std::vector<Reservation> reservations;
};

// Of each configured subnet that has any, in the order of the configuration. It reads no lease.
std::vector<ReservationUse> reservations_by_subnet(const Snapshot& snapshot);

// Sorts the reservations, and marks those that their hosts hold. It reads their rows, and no
// others.
void mark_leased(const ServerView& server, ReservationUse& use);

}  // namespace leasehold::api
