#pragma once

#include <set>
#include <string>

#include "lease-db/change.h"

namespace leasehold::server {

// The nodes of the cluster that may serve from their own stores, apart from this one.
struct OtherNodes {
  static constexpr Seq none = ~Seq{0};

  Seq confirmed_by_all = none;   // each of their stores has this event
  Seq confirmed_by_live = none;  // the same, but for the dead
  std::set<std::string> dead;    // a node that dies a second time has another name here
  Seconds declared_dead_at = 0;  // when an operator last cut the withholding for one short
};

}  // namespace leasehold::server
