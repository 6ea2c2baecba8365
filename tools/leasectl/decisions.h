#pragma once

#include "tools/leasectl/command.h"

namespace leasehold::leasectl {

// "last-request", "last-boot" and "refused" of an answer of /v1/show.
void print_last_decisions(const Json& shown);

}  // namespace leasehold::leasectl
