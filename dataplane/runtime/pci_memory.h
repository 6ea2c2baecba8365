#pragma once

#include "dataplane/runtime/port_spec.h"

// What a PCI port keeps in hugepages. The driver sizes its rings by this, and preflight its demand.

namespace leasehold {

// The receive ring covers a worker's longest sleep; the transmit ring, the ACKs of one commit.
inline constexpr uint16_t pci_receive_descriptors = 2048;
inline constexpr uint16_t pci_transmit_descriptors = 1024;

// An upper bound, since DPDK takes pages as it needs them and a device may have fewer queues.
inline uint64_t pci_hugepage_bytes(const PortSpec& port, unsigned workers) {
  // A buffer of 2.3 KiB, with its share of the spare ones, of the rings and of pages' ends.
  constexpr uint64_t per_descriptor = 3072;
  constexpr uint64_t per_queue =
      per_descriptor * (2 * pci_receive_descriptors + pci_transmit_descriptors);
  constexpr uint64_t for_dpdk_and_driver = 20 << 20;
  return for_dpdk_and_driver + per_queue * (port.queues != 0 ? port.queues : workers);
}

}  // namespace leasehold
