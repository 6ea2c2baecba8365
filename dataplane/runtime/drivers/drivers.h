#pragma once

#include "dataplane/kernel/interfaces.h"
#include "dataplane/runtime/port.h"

// Each opens a port, or throws Error.

namespace leasehold {

// The drivers that share an interface with the kernel. The caller has claimed it.
std::unique_ptr<Port> open_af_xdp(const PortSpec& spec, const PortPlan& plan,
                                  const KernelInterface& interface);
std::unique_ptr<Port> open_af_packet(const PortSpec& spec, const PortPlan& plan,
                                     const KernelInterface& interface);

// The drivers that own their wire.
std::unique_ptr<Port> open_tap(const PortSpec& spec, const PortPlan& plan);
std::unique_ptr<Port> open_memif(const PortSpec& spec, const PortPlan& plan);
std::unique_ptr<Port> open_pci(const PortSpec& spec, const PortPlan& plan);
std::unique_ptr<Port> open_bond(const PortSpec& spec, const PortPlan& plan);
std::unique_ptr<Port> open_rings(const PortSpec& spec, const PortPlan& plan);

}  // namespace leasehold
