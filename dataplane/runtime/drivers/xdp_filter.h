#pragma once

#include <set>

#include "base/descriptor.h"
#include "dataplane/kernel/interfaces.h"

namespace leasehold {

// The embedded XDP program as a file in memory, since DPDK loads programs by path.
class XdpFilterFile {
 public:
  XdpFilterFile();
  std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  Descriptor file_;
};

// The filter that DPDK's driver has loaded. It is detached when this ends, and no other program is.
class XdpFilter {
 public:
  // Takes over the driver's descriptors of the program and its map, which the driver never closes.
  XdpFilter(unsigned interface, const std::set<int>& objects);
  XdpFilter(const XdpFilter&) = delete;
  ~XdpFilter();

  uint32_t id() const { return id_; }
  // True if it is attached afterwards. Another program stays.
  bool attach() const;

 private:
  int interface_;
  std::vector<Descriptor> objects_;
  int program_ = -1;
  uint32_t id_ = 0;
};

// Detaches the interface's XDP program if it is Leasehold's, and returns the id of any that stays.
// The caller has claimed the interface, so the port that attached it is closed, or its server dead.
uint32_t detach_leftover_filter(const KernelInterface& interface);

}  // namespace leasehold
