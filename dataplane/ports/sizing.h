#pragma once

#include <functional>
#include <span>

#include "dataplane/ports/port_spec.h"

// How many queues the ports get, and what those take. The drivers size themselves by this, and
// preflight its demands.

namespace leasehold {

// DPDK's RTE_MAX_ETHPORTS. A bond is a device, and so is each of its members.
inline constexpr unsigned max_devices = 32;
inline constexpr unsigned max_queues_of_port = 256;
// DPDK has 2,560 memory zones. A queue takes two, and one of a PCI device up to four times that.
inline constexpr unsigned max_queues_in_all = 1024;
inline constexpr unsigned pci_queue_weight = 4;

// The receive ring covers a worker's longest sleep; the transmit ring, the ACKs of one commit.
inline constexpr uint16_t pci_receive_descriptors = 2048;
inline constexpr uint16_t pci_transmit_descriptors = 1024;

inline constexpr unsigned packet_slot_size = 2048;
inline constexpr unsigned packet_slots_per_block = 16;

// The slots of each ring of an af-packet port, where memory may be locked freely.
unsigned packet_ring_slots(unsigned queues);

// Throws Error if the ports are more than max_devices.
void require_room_for_devices(std::span<const PortSpec> ports);

// The queues of each port. One whose `queues` are more than its driver or the process can have gets
// fewer, and so may a pci port once its device is known. Only af-xdp has no choice:
// `count_device_queues` tells its number, and this throws Error if there is no room for that.
std::vector<unsigned> plan_queues(
    std::span<const PortSpec> ports, unsigned workers,
    const std::function<unsigned(const PortSpec&)>& count_device_queues);

// Upper bounds.
struct PortNeeds {
  uint64_t heap_bytes = 0;          // in DPDK's heap, which is of hugepages if any port is pci
  uint64_t memory_bytes = 0;        // beside that
  uint64_t least_locked_bytes = 0;  // of af-packet; af-xdp takes a capability
  uint64_t descriptors = 0;

  PortNeeds& operator+=(const PortNeeds& more);
};

PortNeeds needs_of(const PortSpec& port, unsigned queues, unsigned workers);
// With the descriptors of the rest of a server.
PortNeeds needs_of(std::span<const PortSpec> ports, std::span<const unsigned> queues,
                   unsigned workers);

}  // namespace leasehold
