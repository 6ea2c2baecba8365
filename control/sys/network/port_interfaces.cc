#include "control/sys/network/port_interfaces.h"

#include <algorithm>
#include <set>

#include "base/ranges.h"

namespace leasehold::sys {
namespace {

Interface describe(const KernelInterface& kernel, uint16_t port, uint16_t vlan,
                   std::span<const KernelAddress> addresses) {
  Interface interface = {.name = kernel.name,
                         .kernel_index = kernel.index,
                         .port = port,
                         .vlan = vlan,
                         .mtu = static_cast<uint16_t>(std::min<unsigned>(kernel.mtu, UINT16_MAX)),
                         .up = kernel.up,
                         .mac = kernel.mac};
  for (const KernelAddress& address : addresses) {
    if (address.interface == kernel.index) interface.addresses.push_back(address.prefix);
  }
  return interface;
}

std::vector<Address> sorted_set(std::span<const KernelAddress> addresses) {
  std::vector<Address> all;
  for (const KernelAddress& address : addresses) all.push_back(address.prefix.address);
  sort_distinct(all);
  return all;
}

struct KernelView {
  std::span<const std::string> ports;
  std::span<const KernelInterface> interfaces;
  std::span<const KernelAddress> addresses;

  // What is a port itself is served there alone, or its clients would be answered twice.
  bool is_port(const KernelInterface& interface) const {
    return std::ranges::count(ports, interface.name) != 0;
  }

  const KernelInterface* bridge_of(const KernelInterface& member) const {
    const auto bridge = std::ranges::find(interfaces, member.master, &KernelInterface::index);
    return member.is_bridged() && bridge != interfaces.end() && !is_port(*bridge) ? &*bridge
                                                                                  : nullptr;
  }

  // Addresses that were left on the member stay the host's.
  Interface describe_bridged(const KernelInterface& member, const KernelInterface& bridge,
                             uint16_t port) const {
    Interface interface = describe(bridge, port, 0, addresses);
    const Interface own = describe(member, port, 0, addresses);
    interface.up = interface.up && own.up;
    if (!own.up) interface.name = own.name;
    const auto is_left = [&](const Prefix& prefix) {
      return !prefix.address.is_link_local() &&
             std::ranges::count(interface.addresses, prefix) == 0;
    };
    std::ranges::copy_if(own.addresses, std::back_inserter(interface.addresses), is_left);
    return interface;
  }

  // A member's own VLAN takes its frames before the bridge sees them.
  void add_vlans(const KernelInterface& trunk, uint16_t port, std::set<uint16_t>& taken,
                 Network& network) const {
    for (const KernelInterface& other : interfaces) {
      if (other.parent == trunk.index && taken.insert(other.vlan).second && !is_port(other))
        network.interfaces.push_back(describe(other, port, other.vlan, addresses));
    }
  }
};

}  // namespace

Network port_interfaces(std::span<const std::string> ports,
                        std::span<const KernelInterface> interfaces,
                        std::span<const KernelAddress> addresses) {
  const KernelView host = {ports, interfaces, addresses};
  Network network = {.own_addresses = sorted_set(addresses)};
  for (size_t port = 0; port < ports.size(); ++port) {
    const auto trunk = std::ranges::find(interfaces, ports[port], &KernelInterface::name);
    if (trunk == interfaces.end()) continue;
    const KernelInterface* bridge = host.bridge_of(*trunk);
    network.interfaces.push_back(bridge != nullptr ? host.describe_bridged(*trunk, *bridge, port)
                                                   : describe(*trunk, port, 0, addresses));
    std::set<uint16_t> vlans;
    host.add_vlans(*trunk, port, vlans, network);
    if (bridge != nullptr) host.add_vlans(*bridge, port, vlans, network);
  }
  return network;
}

}  // namespace leasehold::sys
