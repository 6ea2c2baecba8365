#pragma once

#include "control/daemon/preflight/machine.h"

namespace leasehold::daemon::preflight {

inline constexpr char pci_devices[] = "/sys/bus/pci/devices";

// What /sys tells of a PCI device.
struct PciDevice {
  PciDevice(const Machine& machine, const std::string& pci_address);

  bool is_on_vfio() const { return driver == "vfio-pci"; }
  bool is_bifurcated() const;

  std::string address;
  Path directory;
  bool is_network_card = false;  // and so, present
  std::string vendor;            // "0x8086"
  uint64_t model = 0;
  std::string driver;       // empty if it has none
  std::string iommu_group;  // empty if no IOMMU covers it
  std::optional<uint64_t> numa_node;
};

// The host's addresses and routes that go when the device leaves its driver: those of its
// interfaces, and of the VLANs, bonds and bridges above them.
std::vector<std::string> host_uses(const Machine& machine, const PciDevice& device);

}  // namespace leasehold::daemon::preflight
