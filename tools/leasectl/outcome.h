#pragma once

#include "tools/leasectl/command.h"

// What the commands that change the configuration have in common.

namespace leasehold::leasectl {

Parameter on_removal_parameter();
// The query that carries it.
http::Fields on_removal_of(const Invocation& invocation);

// Which leases the change touches, or would, and what else the operator must know.
void print_consequences(const Json& outcome, bool is_preview);
// The whole answer to a change that was made.
int report_change(const Invocation& invocation, const Json& outcome, std::string_view what);

}  // namespace leasehold::leasectl
