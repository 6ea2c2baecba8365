#pragma once

#include <sys/un.h>

#include <thread>

#include "base/descriptor.h"
#include "dataplane/runtime/quiesce_guard.h"

namespace leasehold {

// When a peer leaves, DPDK's memif driver unmaps the shared memory at once, on a thread of its own,
// under any worker that is in the middle of a burst. So the control connection goes through this
// relay, which gets the workers out of the driver before the driver hears the news.
class MemifRelay {
 public:
  // Listens at `own` for peers of the driver that listens at `driver`. Throws Error.
  MemifRelay(const sockaddr_un& own, const sockaddr_un& driver, QuiesceGuard& quiesce_guard);
  ~MemifRelay();

 private:
  Descriptor accept_peer() const;
  void run();
  void relay(const Descriptor& peer, const Descriptor& driver);

  sockaddr_un own_;
  sockaddr_un driver_;
  QuiesceGuard& quiesce_guard_;
  Descriptor listener_;
  Descriptor stop_;
  std::jthread thread_;
};

}  // namespace leasehold
