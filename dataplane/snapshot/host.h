#pragma once

#include <memory>

#include "base/address.h"
#include "base/seconds.h"
#include "dataplane/snapshot/boot_profile.h"
#include "dataplane/snapshot/hash.h"
#include "dataplane/snapshot/option_set.h"

namespace leasehold {

// A hash of a host's name, by which a lease remembers its host across snapshots. 0 is none.
using HostId = uint32_t;

// Where a relay says that a machine is plugged in. One of the two may be empty, and then is not
// compared.
struct SwitchPort {
  Buffer circuit_id;  // or DHCPv6's Interface-Id
  Buffer remote_id;

  auto operator<=>(const SwitchPort&) const = default;
};

// Where a host's port is that host's: everywhere, behind its relays, or on the links of its
// reservations.
enum class PortScope : uint8_t { anywhere, relays, links };

// "Ethernet1/7 on tor-3"
inline std::string to_string(const SwitchPort& port) {
  const std::string circuit = port.circuit_id.empty() ? "any" : to_printable(port.circuit_id);
  return port.remote_id.empty() ? circuit : circuit + " on " + to_printable(port.remote_id);
}

// SMBIOS, in the order that it is written.
using Uuid = std::array<uint8_t, 16>;

// A MAC with wildcards, in the terms of Mac::bits().
struct MacPattern {
  uint64_t bits = 0;
  uint64_t mask = 0;

  bool fits(Mac mac) const { return (mac.bits() & mask) == bits; }
  auto operator<=>(const MacPattern&) const = default;
};

// What only a host of [dnsmasq] has.
struct Listing {
  std::string file;
  unsigned line = 0;
  std::vector<TagId> tags;
  std::optional<MacPattern> pattern;  // it stands for each machine that fits and is no other host
};

// Only operators read it, to select hosts.
struct Label {
  std::string key;
  std::string value;

  auto operator<=>(const Label&) const = default;
};

// The profiles that an operator has put in the place of a host's own. 0 is none.
struct BootSwitch {
  ProfileId lasting = 0;
  ProfileId once = 0;  // for one boot

  bool operator==(const BootSwitch&) const = default;
};

// What a reply's template may know of a host's name.
struct NameForm {
  enum class Dns : uint8_t { unfit, one_label, qualified };  // as its machine's name

  uint8_t size = 0;
  Dns dns = Dns::unfit;
};

// A known machine: one [[host]] table, one row added through the API, or lines of [dnsmasq].
struct Host {
  std::string name;
  HostId id = 0;           // set by the HostIndex
  Seconds lease_time = 0;  // 0: as the pool or subnet says
  ProfileId boot = 0;      // in effect
  bool ignored = false;
  NameForm name_form;              // set by the HostIndex
  std::vector<Address> addresses;  // reserved; each applies on the link that covers it
  OptionSet options4;
  OptionSet options6;
  std::vector<Prefix> prefixes;  // reserved; each in a pool that delegates its length

  // What it is known by. Requests find these through the index, and do not read them.
  std::vector<Mac> macs;
  // Option 61 or a DUID, whole. Eight bytes are an InfiniBand GUID, which ends its option 61.
  std::vector<Buffer> client_ids;
  std::vector<SwitchPort> ports;
  std::vector<Address> relays;  // that its ports are behind
  std::vector<Uuid> uuids;

  std::vector<Label> labels;  // in the order of their keys
  std::string boot_name;      // of its own profile
  BootSwitch switched;
  unsigned line = 0;  // where it was read, or 0: HostIndex::line_of() tells where it is now
  std::shared_ptr<const Listing> listing;

  ProfileId lasting_boot() const {
    return switched.lasting != 0 ? switched.lasting : profile_id(boot_name);
  }
  void switch_boot(BootSwitch to) {
    switched = to;
    boot = to.once != 0 ? to.once : lasting_boot();
  }
  const OptionSet& options(Family family) const {
    return family == Family::v4 ? options4 : options6;
  }
  // Its addresses, with a length of 0, and its prefixes.
  template <class Visitor>
  void for_each_reservation(Visitor visit) const {
    for (const Address address : addresses) visit(Prefix{address, 0});
    for (const Prefix prefix : prefixes) visit(prefix);
  }
  bool has_reservations() const { return !addresses.empty() || !prefixes.empty(); }
  // Every switch has a port of the same name, so one that names no switch holds only where the
  // host has its place.
  PortScope scope_of(const SwitchPort& port) const {
    if (!relays.empty()) return PortScope::relays;
    return port.remote_id.empty() && has_reservations() ? PortScope::links : PortScope::anywhere;
  }
  // Whether all nodes of a cluster take the same machine for it. A switch port may have two, and
  // each node reads [dnsmasq]'s files for itself.
  bool is_agreed_on() const { return ports.empty() && !listing; }
  bool is_wildcard() const { return listing && listing->pattern; }
  // Whether a request can match it by anything but a MAC.
  bool has_other_selectors() const {
    return !client_ids.empty() || !ports.empty() || !uuids.empty();
  }
};

}  // namespace leasehold
