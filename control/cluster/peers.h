#pragma once

#include <span>

#include "control/server/leases/other_nodes.h"
#include "control/server/leases/replay.h"

namespace leasehold::cluster {

// The other nodes, as the one that takes changes must follow them. For one thread. Both calls may
// throw Stopping.
class Peers {
 public:
  struct Report {
    // Not to be acted on until a report has no changes: it may count a node that is back as live.
    server::OtherNodes others;
    std::vector<server::SpooledChange> changes;
  };

  virtual ~Peers() = default;
  virtual Report read() = 0;
  // The changes of the last report are replayed, and durable.
  virtual void acknowledge() {}
};

}  // namespace leasehold::cluster
