#pragma once

#include "dataplane/kernel/interfaces.h"
#include "dataplane/snapshot/network.h"

namespace leasehold::sys {

// Picks, from all that the kernel has, each port's interface and the VLANs directly on it. The host
// speaks on a bridge's member through the bridge, which then takes the member's place.
Network port_interfaces(std::span<const std::string> ports,
                        std::span<const KernelInterface> interfaces,
                        std::span<const KernelAddress> addresses);

}  // namespace leasehold::sys
