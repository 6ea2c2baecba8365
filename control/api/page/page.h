#pragma once

#include <string>
#include <vector>

namespace leasehold::api {

// The paths of the status page's files, which are built into the program. They are the same on
// every server, and so need no token.
std::vector<std::string> page_paths();

}  // namespace leasehold::api
