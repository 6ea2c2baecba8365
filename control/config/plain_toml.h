#pragma once

#include <optional>

#include "control/config/node.h"
#include "control/config/toml_sections.h"

namespace leasehold::config {

// Most of a large file is elements like [[host]] whose lines are `key = "text"`. This reads such a
// section several times as fast as toml++, and to the same table. It knows bare keys, ASCII
// strings without escapes, decimal numbers, booleans, and lists of these on one line. For all else,
// mistakes included, it returns nothing and leaves the verdict to toml++.
std::optional<Node> parse_plain_element(const TomlSection& section);

}  // namespace leasehold::config
