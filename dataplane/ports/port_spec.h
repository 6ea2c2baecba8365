#pragma once

#include "base/address.h"

namespace leasehold {

enum class Driver : uint8_t { automatic, af_xdp, af_packet, tap, memif, pci, rings };

enum class BondMode : uint8_t { none, active_backup, lacp };

// A VLAN interface to create on a port's twin.
struct TapVlan {
  uint16_t id = 0;
  std::vector<Prefix> addresses;

  bool operator==(const TapVlan&) const = default;
};

// One [[port]] table.
struct PortSpec {
  // For memif, the path of its socket. For pci, an address like 0000:3b:00.0; those of a bond's
  // members are joined by plus signs.
  std::string interface;
  Driver driver = Driver::automatic;
  unsigned queues = 0;  // 0: as many as the device and the workers call for

  // For the drivers that own the wire: the kernel twin that carries all but DHCP.
  std::string twin;  // its name; empty for one derived from the port's
  std::vector<Prefix> addresses;
  std::vector<TapVlan> vlans;

  // For pci.
  bool checksum_offload = true;  // if the device has it
  std::string devargs;           // for DPDK's driver of each device: "key=value,key=value"
  BondMode bond = BondMode::none;
  std::vector<std::string> members;  // of the bond

  bool zero_copy = false;  // for af-xdp, if the device has it

  bool is_af_packet() const { return driver == Driver::automatic || driver == Driver::af_packet; }
  // Whether the kernel keeps the interface. Otherwise the port owns its wire.
  bool is_shared() const { return is_af_packet() || driver == Driver::af_xdp; }

  std::vector<std::string> pci_addresses() const {
    if (driver != Driver::pci) return {};
    return bond != BondMode::none ? members : std::vector{interface};
  }

  bool operator==(const PortSpec&) const = default;
};

}  // namespace leasehold
