#include "control/preflight/preflight.h"

#include <fmt/core.h>

#include <algorithm>

#include "control/preflight/checks.h"

namespace leasehold::preflight {
namespace {

bool has_twin(const PortSpec& port) {
  return port.driver == Driver::tap || port.driver == Driver::memif || port.driver == Driver::pci;
}

void check_interface(const Machine& machine, const PortSpec& port, Report& report) {
  const std::string& name = port.interface;
  const KernelInterface* interface = machine.interface(name);
  if (interface == nullptr) {
    report.fail("port",
                fmt::format("there is no interface {}; name one that `ip link` lists", name));
  } else if (!interface->ethernet) {
    report.fail("port", name + " is not an Ethernet interface; serve one that is");
  } else if (!interface->up) {
    report.fail("port", name + " is down",
                {fmt::format("ip link set dev {} up", shell_word(name))});
  } else {
    report.pass("port", name + " is up");
  }
}

void report_no_card(const Machine& machine, const PciDevice& device, Report& report) {
  std::set<std::string> cards = machine.names_in(pci_devices);
  std::erase_if(cards, [&](const auto& each) { return !PciDevice(machine, each).is_network_card; });
  report.fail("port", fmt::format("there is no network card at {}; this machine has {}{}",
                                  device.address, cards.empty() ? "none" : "these: ",
                                  joined({cards.begin(), cards.end()}, ", ")));
}

// A mistyped address may be a disk controller's, so only network cards are looked at further.
std::vector<PciDevice> find_cards(const Machine& machine, std::span<const PortSpec> ports,
                                  Report& report) {
  std::vector<PciDevice> cards;
  for (const PortSpec& port : ports) {
    if (port.driver != Driver::pci) continue;
    PciDevice device(machine, port.interface);
    if (device.is_network_card) {
      cards.push_back(std::move(device));
    } else {
      report_no_card(machine, device, report);
    }
  }
  return cards;
}

std::optional<uint64_t> numa_node_of(const Machine& machine, const PortSpec& port) {
  if (port.driver == Driver::pci) return PciDevice(machine, port.interface).numa_node;
  if (has_twin(port)) return std::nullopt;
  return machine.number(Path("/sys/class/net") / port.interface / "device/numa_node");
}

}  // namespace

Report check(const Machine& machine, const ServerConfig& server, std::span<const PortSpec> ports) {
  Report report;
  for (const PortSpec& port : ports) {
    if (!has_twin(port)) check_interface(machine, port, report);
  }
  if (const auto cards = find_cards(machine, ports, report); !cards.empty()) {
    check_vfio(machine, cards, report);
    const uint64_t locked = check_hugepages(machine, ports, server.workers, report);
    check_memory_lock(machine, locked, report);
    check_vfio_files(machine, cards, report);
  }
  if (std::ranges::any_of(ports, has_twin)) check_tun_file(machine, report);
  check_capabilities(machine, ports, report);
  check_cores(machine, server, report);
  for (const PortSpec& port : ports) {
    if (const auto node = numa_node_of(machine, port))
      check_cores_near(machine, server, port.interface, *node, report);
  }
  return report;
}

int run(const ServerConfig& server, std::span<const PortSpec> ports) {
  const Report report = check({"/", list_interfaces(), list_addresses()}, server, ports);
  fmt::print("{}", report.text());
  return report.passed() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace leasehold::preflight
