#pragma once

#include "base/bytes.h"
#include "base/json.h"

namespace leasehold::leasectl {

// Does what POST /v1/leases/import does, and gives its answer, for the server of a configuration
// file while that server is not running.
Json import_offline(const std::string& config_file, std::string csv, Buffer server_duid,
                    bool dry_run);

}  // namespace leasehold::leasectl
