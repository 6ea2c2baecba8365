#pragma once

#include <span>

#include "control/config/config.h"
#include "control/preflight/pci_device.h"
#include "control/preflight/report.h"

namespace leasehold::preflight {

// The IOMMU, each device's group in it, and each device's driver.
void check_vfio(const Machine& machine, std::span<const PciDevice> devices, Report& report);

// Returns the bytes that the pci ports would take, all of which VFIO locks.
uint64_t check_hugepages(const Machine& machine, std::span<const PortSpec> ports, unsigned workers,
                         Report& report);

void check_cores(const Machine& machine, const ServerConfig& server, Report& report);
void check_cores_near(const Machine& machine, const ServerConfig& server, const std::string& port,
                      uint64_t numa_node, Report& report);

void check_capabilities(const Machine& machine, std::span<const PortSpec> ports, Report& report);
void check_memory_lock(const Machine& machine, uint64_t bytes, Report& report);

void check_tun_file(const Machine& machine, Report& report);
void check_vfio_files(const Machine& machine, std::span<const PciDevice> devices, Report& report);

}  // namespace leasehold::preflight
