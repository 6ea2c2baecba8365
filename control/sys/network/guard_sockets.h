#pragma once

#include "base/descriptor.h"
#include "control/sys/network/per_interface.h"

namespace leasehold::sys {

// Holds the DHCP servers' UDP ports on each served interface, and discards what arrives. Without
// them the kernel would answer relays with "port unreachable", the NIC would filter DHCPv6's
// multicast groups, and a second server could start unnoticed.
class GuardSockets {
 public:
  // Guards these interfaces and no others. If one cannot be guarded, the rest still are; then
  // this throws Error, and the next call tries again.
  void follow(const Network& network);

 private:
  PerInterface<std::vector<Descriptor>> sockets_;
};

}  // namespace leasehold::sys
