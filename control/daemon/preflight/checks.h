#pragma once

#include <span>

#include "control/config/config.h"
#include "control/daemon/preflight/pci_device.h"
#include "control/daemon/preflight/report.h"
#include "dataplane/ports/sizing.h"

namespace leasehold::daemon::preflight {

// The IOMMU, each device's group in it, and each device's driver.
void check_vfio(const Machine& machine, std::span<const PciDevice> devices, Report& report);

// The same for a card that stays on the kernel's driver.
void check_bifurcated(const Machine& machine, const PciDevice& device, Report& report);
void check_firmware(const Machine& machine, const PciDevice& device, const std::string& devargs,
                    Report& report);

// `needs_of_ports` has one for each port. Returns the bytes of the pages, all of which are locked.
uint64_t check_hugepages(const Machine& machine, std::span<const PortSpec> ports,
                         std::span<const PortNeeds> needs_of_ports, Report& report);
void check_memory(const Machine& machine, const PortNeeds& ports, unsigned workers, Report& report);
void check_descriptors(const Machine& machine, uint64_t needed, Report& report);
void check_data_directory(const Machine& machine, const Path& directory, Report& report);

void check_cores(const Machine& machine, const config::ServerConfig& server, Report& report);
void check_cores_near(const Machine& machine, const config::ServerConfig& server,
                      const std::string& port, uint64_t numa_node, Report& report);

void check_capabilities(const Machine& machine, std::span<const PortSpec> ports, Report& report);
void check_memory_lock(const Machine& machine, uint64_t bytes, Report& report);

void check_tun_file(const Machine& machine, Report& report);
void check_verbs_file(const Machine& machine, const PciDevice& device, Report& report);
void check_vfio_files(const Machine& machine, std::span<const PciDevice> devices, Report& report);

}  // namespace leasehold::daemon::preflight
