#pragma once

#include "dataplane/kernel/interfaces.h"

// What /sys tells of a PCI device, whose address is written like 0000:3b:00.0.

namespace leasehold {

// NVIDIA's cards stay on the kernel's driver, through which DPDK reaches them.
inline constexpr std::string_view bifurcated_vendor = "0x15b3";
inline bool is_bifurcated_driver(std::string_view driver) {
  return driver == "mlx5_core" || driver == "mlx4_core";
}

// Throws Error unless it is a network card on the driver that it needs, which the host does not
// use, and there are hugepages for its buffers.
void require_ready_for_dpdk(const std::string& address);

// What the host does with an interface: "has the address 10.0.0.1/24". Empty for nothing.
std::string find_use(const std::string& name, std::span<const KernelInterface> interfaces,
                     std::span<const KernelAddress> addresses);
inline constexpr char free_the_card[] =
    "the pci driver would take all of the card's frames from the host, so move that to the twin, "
    "or take driver auto";

// The cores of the device's NUMA node.
std::vector<unsigned> cores_near(const std::string& address);

// The remedy for most of what keeps a PCI port from opening.
inline constexpr char see_preflight[] = "`leasehold --preflight` prints the commands that fix it";

}  // namespace leasehold
