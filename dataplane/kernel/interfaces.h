#pragma once

#include <optional>

#include "base/address.h"

// The kernel's network interfaces, as `ip link` and `ip address` show and change them. Every
// function throws Error.

namespace leasehold {

struct KernelInterface {
  std::string name;
  unsigned index = 0;
  unsigned parent = 0;  // of a VLAN, if it is in this namespace
  uint16_t vlan = 0;
  unsigned master = 0;      // the bridge, bond or the like that it is a member of
  std::string master_kind;  // "bridge", "bond"
  unsigned mtu = 1500;
  Mac mac;
  bool ethernet = true;
  bool up = true;
  bool promiscuous = false;
  uint32_t xdp_program = 0;  // its id

  bool is_bonded() const { return master_kind == "bond" || master_kind == "team"; }
  bool is_bridged() const { return master_kind == "bridge"; }
};

struct KernelAddress {
  unsigned interface = 0;
  Prefix prefix;
};

std::vector<KernelInterface> list_interfaces();
std::vector<KernelAddress> list_addresses();
KernelInterface find_interface(const std::string& name);
// These three are cheap enough to poll.
std::optional<KernelInterface> look_up_interface(const std::string& name);
std::optional<KernelInterface> look_up_interface(unsigned index);
// False if there is no such interface.
bool has_carrier(const std::string& name);

// The bond that the interface is a member of, or else itself. A wire's frames may come on any
// member.
KernelInterface bond_or_self(KernelInterface interface);

void set_mac(const KernelInterface& interface, Mac mac);
void set_queue_length(const KernelInterface& interface, uint32_t frames);
void bring_up(const KernelInterface& interface);
void add_address(const KernelInterface& interface, Prefix prefix);
KernelInterface add_vlan(const KernelInterface& parent, uint16_t id);

}  // namespace leasehold
