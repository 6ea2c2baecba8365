#pragma once

#include "control/services/leasequery/bindings.h"
#include "dataplane/protocol/request.h"
#include "dataplane/protocol/verdict.h"

namespace leasehold::services {

// A leasequery, and all that its answer is made from.
struct Query {
  const Request& request;
  const Snapshot& snapshot;
  const Bindings& bindings;
  Seconds now;
  uint8_t* out;  // room for any frame

  Seconds age_of(const Binding& binding) const {
    return now - bindings.last_transaction(binding, snapshot, now);
  }
};

// RFC 4388.
Verdict answer4(const Query& query);
// RFC 5007.
Verdict answer6(const Query& query);

}  // namespace leasehold::services
