#pragma once

#include "base/address.h"

namespace leasehold {

// The kernel's side of a port, or of one VLAN on it. Replies leave with its MAC and addresses.
struct Interface {
  std::string name;
  unsigned kernel_index = 0;
  uint16_t port = 0;
  uint16_t vlan = 0;  // the tag that its frames carry on the port; 0 for none
  uint16_t mtu = 1500;
  bool up = true;
  Mac mac;
  std::vector<Prefix> addresses;  // both families, link-local too, in the kernel's order
  bool checksum_offload = false;  // the port's device finishes UDP checksums

  bool operator==(const Interface&) const = default;
};

// What the host looks like right now.
struct Network {
  std::vector<Interface> interfaces;
  std::vector<Address> own_addresses;  // of every interface, served or not; sorted

  bool operator==(const Network&) const = default;
};

}  // namespace leasehold
