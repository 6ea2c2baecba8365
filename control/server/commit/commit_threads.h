#pragma once

#include <optional>

#include "control/sys/periodic_thread.h"

namespace leasehold::server {

class Server;

// The threads that write a Server's store, for as long as this lives: one commits, one
// compacts, and one may send a cluster what is written behind.
class CommitThreads {
 public:
  explicit CommitThreads(Server& server, bool writes_behind = false);

 private:
  sys::PeriodicThread compaction_;
  sys::PeriodicThread committing_;
  std::optional<sys::PeriodicThread> replication_;
};

}  // namespace leasehold::server
