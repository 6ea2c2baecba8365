#include "dataplane/ports/sizing.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/error.h"

namespace leasehold {
namespace {

constexpr uint64_t kib = 1 << 10, mib = 1 << 20;

// A pool with a cache has one for each of DPDK's 128 lcores.
constexpr uint64_t heap_of_cached_pool = 1536 * kib;
constexpr uint64_t heap_of_plain_pool = 64 * kib;

unsigned wanted_queues(const PortSpec& port, unsigned workers) {
  constexpr unsigned most_by_default = 16, most_of_memif = 255, most_of_rings = 16;
  // With more, the driver of DPDK 22.11 overruns its stack as it starts.
  constexpr unsigned most_of_tap = 4;
  const unsigned asked_for = port.queues != 0 ? port.queues : workers;
  switch (port.driver) {
    case Driver::pci: return asked_for;
    // The peer must bring as many queues, so there is one unless more are asked for.
    case Driver::memif: return std::clamp(port.queues, 1U, most_of_memif);
    case Driver::tap: return std::min(asked_for, most_of_tap);
    case Driver::rings: return std::min(asked_for, most_of_rings);
    default: return port.queues != 0 ? port.queues : std::min(workers, most_by_default);
  }
}

size_t weigh(std::span<const PortSpec> ports, std::span<const unsigned> queues) {
  size_t total = 0;
  for (size_t index = 0; index < ports.size(); ++index) {
    total +=
        queues[index] * std::max<size_t>(pci_queue_weight * ports[index].pci_addresses().size(), 1);
  }
  return total;
}

PortNeeds needs_of_pci(const PortSpec& port, uint64_t queues) {
  // A buffer of 2.3 KiB, with its share of the spare ones, of the rings and of pages' ends.
  constexpr uint64_t per_descriptor = 3072;
  constexpr uint64_t per_queue =
      per_descriptor * (2 * pci_receive_descriptors + pci_transmit_descriptors);
  constexpr uint64_t for_dpdk_and_driver = 20 * mib;
  const uint64_t devices = port.pci_addresses().size();
  return {.heap_bytes = devices * (for_dpdk_and_driver + queues * per_queue),
          .descriptors = devices * (8 + queues)};
}

PortNeeds needs_of_packet(uint64_t queues) {
  const uint64_t slots = 2 * queues * packet_ring_slots(queues);
  return {.heap_bytes = queues * heap_of_plain_pool + slots * 16,
          .memory_bytes = queues * mib + slots * packet_slot_size,
          .least_locked_bytes = 2 * queues * packet_slots_per_block * packet_slot_size,
          .descriptors = 2 * queues};
}

PortNeeds needs_of_driver(const PortSpec& port, uint64_t queues, uint64_t workers) {
  switch (port.driver) {
    case Driver::pci: return needs_of_pci(port, queues);
    case Driver::automatic:
    case Driver::af_packet: return needs_of_packet(queues);
    case Driver::af_xdp: {
      const uint64_t buffers = (10 * queues + 8 * std::min(queues, workers)) * mib;
      return {queues * heap_of_plain_pool, buffers, 0, queues};
    }
    case Driver::tap: return {queues * heap_of_plain_pool, queues * 2 * mib, 0, 2 * queues};
    case Driver::memif: return {queues * heap_of_cached_pool, queues * 8 * mib, 0, 2 * queues};
    case Driver::rings: return {queues * heap_of_cached_pool, queues * 26 * mib};
  }
  return {};
}

}  // namespace

// The kernel moves a frame whose ring is full to another ring of the port.
unsigned packet_ring_slots(unsigned queues) {
  constexpr unsigned of_port = 8192, least = 512;
  return std::bit_ceil(std::max(of_port / queues, least));
}

void require_room_for_devices(std::span<const PortSpec> ports) {
  size_t devices = 0;
  for (const PortSpec& port : ports) devices += 1 + port.members.size();
  if (devices <= max_devices) return;
  throw Error(fmt::format(
      "there are {} ports and members of bonds, and DPDK takes {}; serve the rest as VLANs, or "
      "from another server",
      devices, max_devices));
}

std::vector<unsigned> plan_queues(
    std::span<const PortSpec> ports, unsigned workers,
    const std::function<unsigned(const PortSpec&)>& count_device_queues) {
  std::vector<unsigned> queues;
  for (const PortSpec& port : ports) {
    queues.push_back(port.driver == Driver::af_xdp ? count_device_queues(port)
                                                   : wanted_queues(port, workers));
  }
  for (unsigned most = max_queues_of_port; most != 0; --most) {
    for (size_t index = 0; index < ports.size(); ++index) {
      if (ports[index].driver != Driver::af_xdp) queues[index] = std::min(queues[index], most);
    }
    if (weigh(ports, queues) <= max_queues_in_all) return queues;
  }
  throw Error(fmt::format(
      "the ports have {} queues, and DPDK has room for {}; af-xdp binds all of a device's, so give "
      "the devices fewer with `ethtool -L`, or take driver auto",
      weigh(ports, queues), max_queues_in_all));
}

PortNeeds& PortNeeds::operator+=(const PortNeeds& more) {
  heap_bytes += more.heap_bytes;
  memory_bytes += more.memory_bytes;
  least_locked_bytes += more.least_locked_bytes;
  descriptors += more.descriptors;
  return *this;
}

PortNeeds needs_of(const PortSpec& port, unsigned queues, unsigned workers) {
  // The control side has sockets on each interface and VLAN too.
  constexpr uint64_t per_interface = 16;
  PortNeeds needs = needs_of_driver(port, queues, workers);
  needs.descriptors += per_interface * (1 + port.vlans.size());
  return needs;
}

PortNeeds needs_of(std::span<const PortSpec> ports, std::span<const unsigned> queues,
                   unsigned workers) {
  PortNeeds needs = {.descriptors = 512};
  for (size_t index = 0; index < ports.size(); ++index)
    needs += needs_of(ports[index], queues[index], workers);
  return needs;
}

}  // namespace leasehold
