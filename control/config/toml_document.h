#pragma once

#include <span>

#include "control/config/diagnostics.h"
#include "control/config/node.h"
#include "control/config/toml_sections.h"

namespace leasehold::config {

struct TomlDocument {
  Node root;
  // The names of the top-level tables that a syntax error kept out of `root`.
  std::vector<std::string> broken;
};

// Each top-level table, and each element of a top-level array of tables, is parsed by itself. So a
// syntax error costs one table and not the rest of the file, and the time stays linear: toml++
// searches a list of all earlier arrays of tables at each header, and likewise for dotted keys.
TomlDocument parse_toml(std::string_view text, Diagnostics& diagnostics);
TomlDocument parse_toml(std::span<const TomlSection> sections, Diagnostics& diagnostics);

}  // namespace leasehold::config
