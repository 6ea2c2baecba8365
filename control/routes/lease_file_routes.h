#pragma once

#include "control/api/router.h"

namespace leasehold {

struct Core;

void add_import_route(api::Router& router, Core& core);
void add_export_route(api::Router& router, const Core& core);

}  // namespace leasehold
