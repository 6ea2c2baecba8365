#pragma once

#include "lease-db/change.h"

namespace leasehold::server {

// A change that a node has made without its cluster.
struct SpooledChange {
  size_t node = 0;  // tells the nodes apart
  Seconds time = 0;
  Seq known = 0;  // the cluster's last event in that node's store
  Buffer bytes;
};

// Expiry and draining are left to the active node.
bool is_spooled(const ChangeHead& change);

}  // namespace leasehold::server
