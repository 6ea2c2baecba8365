#include "control/network/survey.h"

#include <algorithm>

namespace leasehold {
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
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

}  // namespace

Network survey(std::span<const std::string> ports, std::span<const KernelInterface> interfaces,
               std::span<const KernelAddress> addresses) {
  Network network = {.own_addresses = sorted_set(addresses)};
  for (size_t port = 0; port < ports.size(); ++port) {
    const auto trunk = std::ranges::find(interfaces, ports[port], &KernelInterface::name);
    if (trunk == interfaces.end()) continue;
    network.interfaces.push_back(describe(*trunk, port, 0, addresses));
    for (const KernelInterface& other : interfaces) {
      // A VLAN that is a port itself is served there alone, or its clients would be answered twice.
      if (other.parent != trunk->index || std::ranges::count(ports, other.name) != 0) continue;
      network.interfaces.push_back(describe(other, port, other.vlan, addresses));
    }
  }
  return network;
}

}  // namespace leasehold
