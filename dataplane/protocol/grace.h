#pragma once

#include "dataplane/leases/lease_table.h"
#include "dataplane/protocol/reply4.h"
#include "dataplane/protocol/reply6.h"

// What a node leaves unanswered while it serves without its cluster. Which addresses it may give
// is up to the Allocator.

namespace leasehold {

// Of a request whose host is recognised.
bool needs_agreement(const Request& request);

// Whether the answer turns its client away. The client may have its lease from a node that knows
// more than this one.
bool is_refusal(const Request& request, const Answer4& answer);
bool is_refusal(const Request& request, const Answer6& answer);

// Whether the request is about its client's own lease, which has expired here while a node was
// missing. The active node does not refuse that either, even if its pool is gone.
bool may_be_renewed_by_dead_node(const Request& request, LeaseTable& table);

}  // namespace leasehold
