#pragma once

#include <string>
#include <vector>

// What /sys tells of a PCI device, whose address is written like 0000:3b:00.0.

namespace leasehold {

// Throws Error unless it is a network card on vfio-pci, and there are hugepages for its buffers.
void require_ready_for_dpdk(const std::string& address);

// The cores of the device's NUMA node.
std::vector<unsigned> cores_near(const std::string& address);

// The remedy for most of what keeps a PCI port from opening.
inline constexpr char see_preflight[] = "`leasehold --preflight` prints the commands that mend it";

}  // namespace leasehold
