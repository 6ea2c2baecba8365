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

// An interface takes its filter along to another namespace, and may bring it back. By then the
// server has given up CAP_SYS_ADMIN, which asking for a program's name takes.
void remember_own_filter(const KernelInterface& interface);

// Detaches the interface's XDP program if it is Leasehold's. The caller has claimed the interface,
// so the port that attached it is closed, or its server dead.
void detach_leftover_filter(const KernelInterface& interface);

}  // namespace leasehold
