#pragma once

#include "lease-db/address.h"
#include "lease-db/mac.h"

// The kernel's network interfaces, as `ip link` and `ip address` show and change them. Every
// function throws Error.

namespace leasehold {

struct KernelInterface {
  std::string name;
  unsigned index = 0;
  std::string kind;     // "veth", "bridge", "vlan"; empty for hardware
  unsigned parent = 0;  // of a VLAN, if it is in this namespace
  uint16_t vlan = 0;
  unsigned mtu = 1500;
  Mac mac;
  bool ethernet = true;
  bool up = true;
  bool promiscuous = false;
  uint32_t xdp_program = 0;  // its id
};

struct KernelAddress {
  unsigned interface = 0;
  Prefix prefix;
};

std::vector<KernelInterface> list_interfaces();
std::vector<KernelAddress> list_addresses();
KernelInterface find_interface(const std::string& name);
// Cheap enough to poll, and false if there is no such interface.
bool is_up(const std::string& name);
bool has_carrier(const std::string& name);
// True if that interface is known to be gone, or to bear another name now.
bool has_lost_name(unsigned index, const std::string& name);

void set_mac(const KernelInterface& interface, Mac mac);
void set_queue_length(const KernelInterface& interface, uint32_t frames);
void bring_up(const KernelInterface& interface);
void add_address(const KernelInterface& interface, Prefix prefix);
KernelInterface add_vlan(const KernelInterface& parent, uint16_t id);

}  // namespace leasehold
