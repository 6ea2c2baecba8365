#pragma once

#include "dataplane/leases/ledger.h"
#include "dataplane/protocol/reply.h"

namespace leasehold {

// What a DHCPv6 reply is to say.
struct Answer6 : Answer {
  // For one IA that the reply tells of.
  struct Binding {
    Grant grant;  // it counts only if the outcome says that the IA is leased
    Seconds lifetime;
    uint8_t ia;  // its number in the request
  };

  std::span<const Binding> answered() const { return {bindings.data(), binding_count}; }

  uint8_t binding_count = 0;
  Outcome6 outcome;
  Place place;  // if the outcome has configuration
  std::array<Binding, Layout6::max_ias> bindings;

  // Set by find_form().
  TemplateCache<Form6>::Lookup lookup;
  Sources sources;
};

// The address that the reply comes from. None if the interface has no IPv6 address.
Address source_for(const Request& request);

// A reply takes two steps, between which a burst prefetches. `frame` has room for any.
void find_form(const Request& request, Answer6& answer, const ReplyWriter& writer);
Written write_reply(const Request& request, Answer6& answer, const Snapshot& snapshot,
                    ReplyWriter& writer, uint8_t* frame);

}  // namespace leasehold
