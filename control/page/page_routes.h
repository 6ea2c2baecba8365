#pragma once

#include "control/api/router.h"

namespace leasehold {

// GET / and GET /page/{name}: the status page's files, which are built into the program.
void add_page_routes(api::Router& router);

// The paths of those files. They are the same on every server, and so need no token.
std::vector<std::string> page_paths();

}  // namespace leasehold
