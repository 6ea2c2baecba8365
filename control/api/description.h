#pragma once

#include "control/api/router.h"

namespace leasehold::api {

// Adds GET /v1/openapi.json, and GET /v1, which lists the routes.
Router with_description(Router router);

}  // namespace leasehold::api
