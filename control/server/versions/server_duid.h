#pragma once

#include "control/server/server_control.h"

namespace leasehold::server {

// Empty before the first start.
Buffer stored_server_duid(const Store& store);
void put_server_duid(WriteBatch& batch, Bytes duid);

// The configured DUID if there is one, else the stored one, which is made at the first start.
// A cluster's nodes share one, so only the node that founds it may replace the stored one.
Buffer server_duid(const Buffer& configured, bool may_replace, ServerControl& server);

}  // namespace leasehold::server
