#pragma once

#include "base/json.h"
#include "control/config/node.h"

// A table of the configuration as a JSON object with the same keys, and back.

namespace leasehold::config {

Json json_of(const Node& node);

// The text of a [[root]] table. A member that is null is not set.
std::string toml_of(std::string_view root, const Json& table);

}  // namespace leasehold::config
