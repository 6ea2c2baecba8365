#pragma once

#include "control/server/decisions/decision.h"

namespace leasehold::services {

// As dhcpd logs them: a line for the request, and one for the answer if there is any.
std::string request_lines(const server::Decision& decision);

}  // namespace leasehold::services
