#pragma once

#include "dataplane/leases/ledger.h"
#include "dataplane/protocol/reply.h"

namespace leasehold {

// What a DHCPv4 reply is to say.
struct Answer4 : Answer {
  Seconds lease_time = 0;
  Outcome4 outcome{};
  Grant grant;  // its address counts only if the outcome gives one

  // Set by find_form().
  uint32_t own_address;
  uint32_t next_server;
  TemplateCache<Form4>::Lookup lookup;
  Sources sources;
};

// The address that the reply comes from. 0 if the interface has none.
uint32_t own_address_for(const Request& request, const Subnet& subnet);
// The address that names this server to the client.
uint32_t server_id_for(const Request& request, uint32_t own_address);

// A reply takes two steps, between which a burst prefetches. `frame` has room for any.
void find_form(const Request& request, Answer4& answer, const ReplyWriter& writer);
Written write_reply(const Request& request, Answer4& answer, const Snapshot& /*snapshot*/,
                    ReplyWriter& writer, uint8_t* frame);

}  // namespace leasehold
