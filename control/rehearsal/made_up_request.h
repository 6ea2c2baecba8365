#pragma once

#include "dataplane/snapshot/topology.h"
#include "lease-db/mac.h"

namespace leasehold {

// A machine as an operator describes it.
struct MadeUpClient {
  Mac mac;
  Family family = Family::v4;
  Address relay;                         // none for a machine on the interface's own wire
  std::optional<uint16_t> architecture;  // none for an operating system
  bool is_ipxe = false;
  std::string vendor_class;  // empty: as its firmware would have it
  std::string circuit_id;
  std::string remote_id;
};

// Its DISCOVER or Solicit, as it would arrive on that interface.
Buffer first_request(const MadeUpClient& client, const Attachment& attachment);

}  // namespace leasehold
