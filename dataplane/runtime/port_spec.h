#pragma once

#include "lease-db/address.h"

namespace leasehold {

enum class Driver : uint8_t { automatic, af_xdp, af_packet, tap, memif, pci, rings };

// A VLAN interface to create on a port's twin.
struct TwinVlan {
  uint16_t id = 0;
  std::vector<Prefix> addresses;

  bool operator==(const TwinVlan&) const = default;
};

// One [[port]] table.
struct PortSpec {
  std::string interface;  // for memif, the path of its socket; for pci, like 0000:3b:00.0
  Driver driver = Driver::automatic;
  unsigned queues = 0;  // 0: as many as the device and the workers call for

  // For the drivers that own the wire: the kernel twin that carries all but DHCP.
  std::string twin;  // its name; empty for one derived from the port's
  std::vector<Prefix> addresses;
  std::vector<TwinVlan> vlans;

  bool checksum_offload = true;  // for pci, if the device has it

  bool operator==(const PortSpec&) const = default;
};

}  // namespace leasehold
