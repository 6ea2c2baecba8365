#pragma once

#include "dataplane/protocol/request.h"
#include "dataplane/protocol/verdict.h"

namespace leasehold {

// What a DHCPv4 reply is to say.
struct Answer4 {
  Type4 type;
  Place place;
  Address address;         // none in a NAK and in the answer to an INFORM
  Seconds lease_time = 0;  //
  bool rapid_commit = false;
  std::string_view refusal;  // a NAK's message
  bool is_proxy = false;     // what to boot, and nothing else
};

// The address that the reply comes from.
Address own_address_for(const Request& request, const Subnet& subnet);
// The address that names this server to the client. None if the interface has no IPv4 address.
Address server_id_for(const Request& request, const Subnet& subnet);

// Writes the whole frame to `out`, which has room for any.
Verdict write_reply4(const Request& request, const Answer4& answer, uint8_t* out);

}  // namespace leasehold
