#pragma once

#include "base/address.h"
#include "dataplane/snapshot/topology.h"

namespace leasehold::explain {

// A machine as an operator describes it.
struct SyntheticClient {
  Mac mac;
  Family family = Family::v4;
  Address relay;                         // none for a machine on the interface's own wire
  std::optional<uint16_t> architecture;  // none for an operating system
  bool is_ipxe = false;
  std::string vendor_class;  // empty: as its firmware would have it
  std::string circuit_id;
  std::string remote_id;
  // These are known only of a machine that has been heard.
  Address link_selection;
  std::string user_class;
  Buffer identifier;  // option 61 or the DUID
  Buffer machine_id;  // option 97
  std::string hostname;
  bool is_bootp = false;
  bool asks_for_prefix = false;  // in place of an address
};

// Its DISCOVER, BOOTP request or Solicit, as it would arrive on that interface.
Buffer first_request(const SyntheticClient& client, const Attachment& attachment);

}  // namespace leasehold::explain
