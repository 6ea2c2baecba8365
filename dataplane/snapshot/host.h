#pragma once

#include <memory>

#include "dataplane/snapshot/boot_profile.h"
#include "dataplane/snapshot/option_set.h"
#include "dataplane/snapshot/tag.h"
#include "lease-db/address.h"
#include "lease-db/mac.h"
#include "lease-db/seconds.h"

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

// A known machine: one [[host]] table, one row added through the API, or lines of [dnsmasq].
struct Host {
  std::string name;
  HostId id = 0;           // set by the HostIndex
  Seconds lease_time = 0;  // 0: as the pool or subnet says
  ProfileId boot = 0;
  bool ignored = false;
  std::vector<Address> addresses;  // reserved; each applies on the link that covers it
  OptionSet options4;
  OptionSet options6;

  // What it is known by. Requests find these through the index, and do not read them.
  std::vector<Mac> macs;
  // Option 61 or a DUID, whole. Eight bytes are an InfiniBand GUID, which ends its option 61.
  std::vector<Buffer> client_ids;
  std::vector<SwitchPort> ports;
  std::vector<Uuid> uuids;

  std::string boot_name;
  unsigned line = 0;  // where it was read, or 0: HostIndex::line_of() tells where it is now
  std::shared_ptr<const Listing> listing;

  const OptionSet& options(Family family) const {
    return family == Family::v4 ? options4 : options6;
  }
  bool is_wildcard() const { return listing && listing->pattern; }
  // Whether a request can match it by anything but a MAC.
  bool has_other_selectors() const {
    return !client_ids.empty() || !ports.empty() || !uuids.empty();
  }
};

}  // namespace leasehold
