#pragma once

#include "tools/leasectl/command.h"

// What the commands that change the configuration have in common.

namespace leasehold::leasectl {

Parameter on_removal_parameter(), dry_run_parameter(), confirm_parameter();
// All three.
std::vector<Parameter> change_parameters();
std::vector<Parameter> with_change_parameters(std::vector<Parameter> own);
// The query that carries those that were given.
http::Fields change_query(const Invocation& invocation);

// Which leases the change touches, or would, and what else the operator must know.
void print_consequences(const Json& outcome, bool is_preview);
// The whole answer to a change, or to its dry run.
int report_change(const Invocation& invocation, const Json& outcome, std::string_view what);

}  // namespace leasehold::leasectl
