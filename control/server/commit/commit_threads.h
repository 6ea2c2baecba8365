#pragma once

#include "control/sys/periodic_thread.h"

namespace leasehold::server {

class Server;

// The threads that write a Server's store, for as long as this lives: one commits, and one
// compacts.
class CommitThreads {
 public:
  explicit CommitThreads(Server& server);

 private:
  sys::PeriodicThread compaction_;
  sys::PeriodicThread committing_;
};

}  // namespace leasehold::server
