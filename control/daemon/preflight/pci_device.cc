#include "control/daemon/preflight/pci_device.h"

#include <fmt/core.h>

#include <algorithm>

#include "dataplane/kernel/pci.h"

namespace leasehold::daemon::preflight {
namespace {

using Names = std::set<std::string>;

void add_with_uppers(const Machine& machine, const std::string& interface, Names& names) {
  if (!names.insert(interface).second) return;
  constexpr std::string_view upper = "upper_";
  for (const std::string& entry : machine.names_in(Path("/sys/class/net") / interface)) {
    if (entry.starts_with(upper)) add_with_uppers(machine, entry.substr(upper.size()), names);
  }
}

// A virtio card's interface hangs one level further down.
Names interfaces_of(const Machine& machine, const PciDevice& device) {
  Names own = machine.names_in(device.directory / "net");
  for (const std::string& child : machine.names_in(device.directory)) {
    if (child.starts_with("virtio")) own.merge(machine.names_in(device.directory / child / "net"));
  }
  Names all;
  for (const std::string& name : own) add_with_uppers(machine, name, all);
  return all;
}

// Every interface that is up has an IPv6 link-local address, so that one is no sign of use.
std::vector<std::string> addresses_of(const Machine& machine, const std::string& name) {
  std::vector<std::string> found;
  const KernelInterface* interface = machine.interface(name);
  for (const KernelAddress& each : machine.addresses) {
    if (interface == nullptr || each.interface != interface->index) continue;
    if (!each.prefix.address.is_link_local()) found.push_back(to_string(each.prefix));
  }
  return found;
}

// Each route's destination and length or mask, in hexadecimal, less IPv6's link-local and
// multicast.
std::vector<std::string> routes_of(const Machine& machine, const std::string& name) {
  std::vector<std::string> found;
  for (const std::string& line : machine.lines("/proc/net/route")) {
    const auto words = words_of(line);
    if (words.size() > 7 && words[0] == name) found.push_back(words[1] + words[7]);
  }
  for (const std::string& line : machine.lines("/proc/net/ipv6_route")) {
    if (line.starts_with("fe80") || line.starts_with("ff")) continue;
    const auto words = words_of(line);
    if (words.size() > 9 && words[9] == name) found.push_back(words[0] + words[1]);
  }
  return found;
}

bool is_default(const std::string& route) { return route.find_first_not_of('0') == route.npos; }

}  // namespace

PciDevice::PciDevice(const Machine& machine, const std::string& pci_address)
    : address(pci_address),
      directory(Path(pci_devices) / pci_address),
      is_network_card(machine.line(directory / "class").starts_with("0x02")),
      vendor(machine.line(directory / "vendor")),
      model(std::strtoul(machine.line(directory / "device").c_str(), nullptr, 16)),
      driver(machine.link_target(directory / "driver").filename()),
      iommu_group(machine.link_target(directory / "iommu_group").filename()),
      numa_node(machine.number(directory / "numa_node")) {
  // In its unsafe mode, VFIO makes up a group for a device that has none.
  if (machine.line(directory / "iommu_group/name") == "vfio-noiommu") iommu_group.clear();
}

bool PciDevice::is_bifurcated() const { return vendor == bifurcated_vendor; }

std::vector<std::string> host_uses(const Machine& machine, const PciDevice& device) {
  std::vector<std::string> uses;
  for (const std::string& name : interfaces_of(machine, device)) {
    for (const std::string& address : addresses_of(machine, name))
      uses.push_back(fmt::format("{} on {}", address, name));
    const std::vector<std::string> routes = routes_of(machine, name);
    if (routes.empty()) continue;
    uses.push_back(fmt::format(
        "{} through {}", std::ranges::any_of(routes, is_default) ? "the default route" : "routes",
        name));
  }
  return uses;
}

}  // namespace leasehold::daemon::preflight
