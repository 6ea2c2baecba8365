#pragma once

#include "dataplane/snapshot/option_set.h"
#include "lease-db/address.h"
#include "lease-db/mac.h"
#include "lease-db/seconds.h"

namespace leasehold {

// A hash of a host's name, by which a lease remembers its host across snapshots. 0 is none.
using HostId = uint32_t;

// A known machine: one [[host]] table, or one row added through the API.
struct Host {
  std::string name;
  std::vector<Mac> macs;
  // Option 61 or a DUID, whole. Eight bytes are an InfiniBand GUID, which ends its option 61.
  std::vector<Buffer> client_ids;
  std::vector<Address> addresses;  // reserved; each applies on the link that covers it
  Seconds lease_time = 0;          // 0: as the pool or subnet says
  OptionSet options4;
  OptionSet options6;
  unsigned line = 0;  // in the configuration file; 0 for a host from elsewhere
  HostId id = 0;      // set by the HostIndex

  // Whether a request can match it by anything but a MAC.
  bool has_other_selectors() const { return !client_ids.empty(); }
};

}  // namespace leasehold
