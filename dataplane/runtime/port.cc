#include "dataplane/runtime/port.h"

#include <rte_ethdev.h>

namespace leasehold {
namespace {

std::string_view name_of(Driver driver) {
  switch (driver) {
    case Driver::automatic: break;
    case Driver::af_xdp: return "af-xdp";
    case Driver::af_packet: return "af-packet";
    case Driver::tap: return "tap";
    case Driver::memif: return "memif";
    case Driver::pci: return "pci";
    case Driver::rings: return "rings";
  }
  return "auto";
}

}  // namespace

PortFacts basic_facts(const PortSpec& spec, Driver driver, unsigned queues) {
  return {.name = spec.interface,
          .driver = driver,
          .driver_name = name_of(driver),
          .queues = queues,
          .queues_asked_for = driver != Driver::af_xdp ? spec.queues : 0};
}

Port::Port(const PortSpec& spec, Driver driver, unsigned queues)
    : facts_(basic_facts(spec, driver, queues)) {}

uint64_t Port::device_drops() const {
  rte_eth_stats stats{};
  rte_eth_stats_get(device_.id(), &stats);
  return stats.imissed + stats.ierrors;
}

}  // namespace leasehold
