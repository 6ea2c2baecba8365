#pragma once

#include "base/seconds.h"
#include "dataplane/wire/datagram.h"

namespace leasehold::explain {

// A DHCP message of either family and direction, in words. All of its text is printable.
struct Decoded {
  struct Field {
    std::string name;  // an option's, as the configuration has it, or "address" and the like
    std::string value;
    uint16_t code = 0;  // 0 for what is no option
  };
  struct Lease {
    Prefix leased;
    uint32_t iaid = 0;
  };

  PacketHeaders headers;
  std::string type;  // "discover"
  bool is_reply = false;
  uint32_t xid = 0;
  Buffer client;              // chaddr, or the DUID
  std::vector<Lease> leases;  // that a reply gives
  std::vector<Field> fields;

  // Empty if absent.
  std::string_view field(std::string_view name) const;
};

// Nothing for a frame that is no DHCP, or that cannot be read.
std::optional<Decoded> decode(Bytes frame);

}  // namespace leasehold::explain
