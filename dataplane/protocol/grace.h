#pragma once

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

}  // namespace leasehold
