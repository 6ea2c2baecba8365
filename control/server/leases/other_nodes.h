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
  size_t live = 0;
};

}  // namespace leasehold::server
