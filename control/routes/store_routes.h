#pragma once

#include "control/api/router.h"
#include "lease-db/store.h"

namespace leasehold {

// GET /v1/backup and POST /v1/verify
void add_store_routes(api::Router& router, const Store& store);

}  // namespace leasehold
