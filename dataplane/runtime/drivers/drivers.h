#pragma once

#include "dataplane/runtime/kernel/interfaces.h"
#include "dataplane/runtime/port.h"

namespace leasehold {

// Opens a claimed port with the driver that it asks for, or throws Error.
std::unique_ptr<Port> open_port(const PortSpec& spec, unsigned workers);

// Keeps other Leasehold servers off a port that the kernel would let them share. It ends with the
// process, however that ends. Empty for the drivers that exclude each other anyway.
Descriptor claim_port(const PortSpec& spec);

// The drivers that share an interface with the kernel.
std::unique_ptr<Port> open_af_xdp(const PortSpec& spec, unsigned workers);
std::unique_ptr<Port> open_af_packet(const PortSpec& spec, unsigned workers,
                                     std::string fallback_reason = {});

// The drivers that own their wire.
std::unique_ptr<Port> open_tap(const PortSpec& spec, unsigned workers);
std::unique_ptr<Port> open_memif(const PortSpec& spec);
std::unique_ptr<Port> open_pci(const PortSpec& spec, unsigned workers);
std::unique_ptr<Port> open_rings(const PortSpec& spec, unsigned workers);

// As many as asked for, or else one for each worker.
unsigned queue_count(const PortSpec& spec, unsigned workers);

}  // namespace leasehold
