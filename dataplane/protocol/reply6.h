#pragma once

#include "dataplane/protocol/request.h"
#include "dataplane/protocol/verdict.h"

namespace leasehold {

// What a reply says of one IA.
struct IaAnswer {
  const Ia* ia;
  Prefix leased;  // none if it gets nothing
  Seconds lifetime = 0;
  Status6 status = Status6::success;
  bool withdraws_others = false;  // whatever else it lists comes back with lifetimes of 0
};

// What a DHCPv6 reply is to say.
struct Answer6 {
  Type6 type = Type6::reply;
  std::span<const IaAnswer> ias;
  Place place;  // none for a reply that carries no configuration
  std::optional<Status6> status;
  bool rapid_commit = false;
};

// The address that the reply comes from. None if the interface has no IPv6 address.
Address source_for(const Request& request);

// Writes the whole frame to `out`, which has room for any.
Verdict write_reply6(const Request& request, const Answer6& answer, Bytes server_duid,
                     uint8_t* out);

}  // namespace leasehold
