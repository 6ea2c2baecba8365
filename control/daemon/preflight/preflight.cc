#include "control/daemon/preflight/preflight.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "control/config/pair.h"
#include "control/daemon/preflight/checks.h"

namespace leasehold::daemon::preflight {
namespace {

bool has_twin(const PortSpec& port) { return !port.is_shared(); }

void check_xdp(const Machine& machine, const KernelInterface& interface, Report& report) {
  const auto fail = [&](std::string_view cause) {
    report.fail("port", fmt::format("{}: {}; {}", interface.name, cause, without_xdp));
  };
  if (interface.is_bonded()) return fail("it is a member of a bond");
  try {
    machine.xdp_queues(interface.name);
  } catch (const Error& error) {
    return fail(error.what());
  }
  if (interface.xdp_program == 0) return;
  report.warn("port",
              fmt::format("{} has XDP program {}, and af-xdp opens only if that is a killed "
                          "Leasehold server's; {}",
                          interface.name, interface.xdp_program, without_xdp));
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
    if (port.driver == Driver::af_xdp) check_xdp(machine, *interface, report);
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
    for (const std::string& address : port.pci_addresses()) {
      PciDevice device(machine, address);
      if (!device.is_network_card) {
        report_no_card(machine, device, report);
        continue;
      }
      check_firmware(machine, device, port.devargs, report);
      cards.push_back(std::move(device));
    }
  }
  return cards;
}

// A device whose queues cannot be counted has failed already.
std::vector<unsigned> check_queues(const Machine& machine, std::span<const PortSpec> ports,
                                   unsigned workers, Report& report) {
  const auto count = [&](const PortSpec& port) {
    try {
      return machine.xdp_queues(port.interface);
    } catch (const Error&) {
      return 1U;
    }
  };
  std::vector<unsigned> queues(ports.size(), 1);
  try {
    require_room_for_devices(ports);
    queues = plan_queues(ports, workers, count);
  } catch (const Error& error) {
    report.fail("queues", error.what());
    return queues;
  }
  for (size_t index = 0; index < ports.size(); ++index) {
    const PortSpec& port = ports[index];
    if (port.driver == Driver::af_xdp || queues[index] >= port.queues) continue;
    report.warn("queues",
                fmt::format("{} gets {}, and cannot have the {} that `queues` asks for",
                            port.interface, counted(queues[index], "queue"), port.queues));
  }
  return queues;
}

std::optional<uint64_t> numa_node_of(const Machine& machine, const PortSpec& port) {
  if (port.driver == Driver::pci) return PciDevice(machine, port.pci_addresses().front()).numa_node;
  if (has_twin(port)) return std::nullopt;
  return machine.number(Path("/sys/class/net") / port.interface / "device/numa_node");
}

void check_resources(const Machine& machine, std::span<const PortSpec> ports, unsigned workers,
                     bool has_cards, Report& report) {
  const std::vector<unsigned> queues = check_queues(machine, ports, workers, report);
  std::vector<PortNeeds> needs;
  for (size_t index = 0; index < ports.size(); ++index)
    needs.push_back(needs_of(ports[index], queues[index], workers));
  const PortNeeds all = needs_of(ports, queues, workers);
  uint64_t locked = all.least_locked_bytes;
  if (has_cards) locked += check_hugepages(machine, ports, needs, report);
  if (locked != 0) check_memory_lock(machine, locked, report);
  check_memory(machine, all, workers, report);
  check_descriptors(machine, all.descriptors, report);
}

void check_pair(const Machine& machine, const config::PairConfig& pair,
                std::span<const PortSpec> ports, Report& report) {
  std::vector<Address> own;
  for (const KernelAddress& each : machine.addresses) own.push_back(each.prefix.address);
  for (const PortSpec& port : ports) {
    for (const Prefix each : port.addresses) own.push_back(each.address);
    for (const TapVlan& vlan : port.vlans) {
      for (const Prefix each : vlan.addresses) own.push_back(each.address);
    }
  }
  try {
    report.pass("pair", fmt::format("this machine is the {} server",
                                    name_of(config::share_of_machine(pair, own))));
  } catch (const Error& error) {
    report.fail("pair", error.what());
  }
}

}  // namespace

Report check(const Machine& machine, const config::ServerConfig& server,
             std::span<const PortSpec> ports) {
  Report report;
  for (const PortSpec& port : ports) {
    if (!has_twin(port)) check_interface(machine, port, report);
  }
  const std::vector<PciDevice> cards = find_cards(machine, ports, report);
  std::vector<PciDevice> for_vfio;
  for (const PciDevice& card : cards)
    card.is_bifurcated() ? check_bifurcated(machine, card, report) : for_vfio.push_back(card);
  check_vfio(machine, for_vfio, report);
  check_resources(machine, ports, server.workers, !cards.empty(), report);
  if (!for_vfio.empty()) check_vfio_files(machine, for_vfio, report);
  if (std::ranges::any_of(ports, has_twin)) check_tun_file(machine, report);
  check_capabilities(machine, ports, report);
  check_cores(machine, server, report);
  for (const PortSpec& port : ports) {
    if (const auto node = numa_node_of(machine, port))
      check_cores_near(machine, server, port.interface, *node, report);
  }
  if (server.pair) check_pair(machine, *server.pair, ports, report);
  check_data_directory(machine, std::filesystem::absolute(server.data_dir), report);
  return report;
}

int run(const config::ServerConfig& server, std::span<const PortSpec> ports) {
  const Report report = check({"/", list_interfaces(), list_addresses()}, server, ports);
  fmt::print("{}", report.text());
  return report.passed() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace leasehold::daemon::preflight
