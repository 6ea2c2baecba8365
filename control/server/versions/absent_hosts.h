#pragma once

#include <set>

#include "control/server/commit/write_batch.h"
#include "dataplane/snapshot/snapshot.h"

namespace leasehold::server {

// The machines that were switched to their disk when their hosts dropped out of a file or an
// inventory. Such a host comes back with the mended file, or under a new name, and its machine must
// not be installed again then. A machine is known by its MACs, or else by its host's name.
class AbsentHosts {
 public:
  static constexpr int64_t kept_s = int64_t{90} * 24 * 3600;

  // What it learns and forgets goes into the batch.
  AbsentHosts(const Store& store, int64_t wall_ms, WriteBatch& batch);

  bool empty() const { return keys_.empty(); }
  // Passes over a host that is not switched to its disk.
  void note(const Host& gone);
  // Switches a new host to its disk if its machine is among them, and tells whether it is.
  bool take_back(Host& host, const Snapshot& next);

 private:
  const int64_t wall_ms_;
  WriteBatch& batch_;
  std::set<std::string> keys_;  // of their documents
};

// Both of those, for the hosts of a new file.
void follow_absent_hosts(const HostIndex& before, Snapshot& next, AbsentHosts absent);

}  // namespace leasehold::server
