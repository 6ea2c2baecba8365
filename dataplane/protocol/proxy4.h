#pragma once

#include "dataplane/protocol/reply4.h"

namespace leasehold {

// On a proxy subnet, and on port 4011.
Drop serve_proxy4(const Request& request, Answer4& answer);

}  // namespace leasehold
