#pragma once

#include "dataplane/runtime/kernel/interfaces.h"
#include "lease-db/descriptor.h"

namespace leasehold {

// The embedded XDP program as a file in memory, since DPDK loads programs by path.
class XdpFilterFile {
 public:
  XdpFilterFile();
  std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  Descriptor file_;
};

// Detaches the interface's XDP program if it is Leasehold's. The caller has claimed the interface,
// so the server that attached it is dead.
void detach_leftover_filter(const KernelInterface& interface);

}  // namespace leasehold
