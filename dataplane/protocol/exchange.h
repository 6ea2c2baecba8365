#pragma once

#include "dataplane/leases/allocator.h"
#include "dataplane/protocol/request.h"
#include "dataplane/protocol/verdict.h"

namespace leasehold {

// One request, and what the worker that owns its link answers it with.
struct Exchange {
  const Request& request;
  Ledger& ledger;
  Allocator& allocator;
  uint8_t* out;  // room for any frame

  Want want(Kind kind, Prefix hint) const { return {*request.link, request.client, kind, hint}; }

  // The lease on this link that this very boot stage holds, or null.
  Slot* own_lease(Prefix leased) const;
  // False if another server on the link may have leased the address, and is the one to answer.
  bool has_say_over(const Place& place, const Slot* slot) const;

  Seconds lease_time(const Grant& grant) const;
  // Starts or extends the lease, and returns its time.
  Seconds bind(Grant& grant) const;
  // Answers the renewal of a lease that the client holds: a full time, what is left of a draining
  // lease, or 0 if the client must leave. Fills in `grant.place`.
  Seconds renew(Grant& grant) const;
  // Ends the client's other leases of the grant's kind, which it has given up by starting over.
  void replace_others(const Grant& grant, std::span<const Address> kept = {}) const;
};

// The two state machines.
Verdict serve4(const Exchange& exchange);
Verdict serve6(const Exchange& exchange);
// On a proxy subnet, and on port 4011.
Verdict serve_proxy4(const Exchange& exchange);

}  // namespace leasehold
