#pragma once

#include <span>
#include <string>

#include "base/line_origins.h"
#include "control/config/toml_sections.h"

// A table of an included file says where it is from, in a comment on its header:
//
//   [[subnet]]  # from racks/7.toml:12 (5c1f09e2)
//
// The mark moves with the table, whatever is done to the text around it. It ends with a checksum,
// so that a table which has been edited since is no longer taken for that file's.

namespace leasehold::config {

// Appends the section with its mark, and ends its last line.
void append_marked(std::string& text, const TomlSection& section, std::string_view file);

LineOrigins origins_in(std::span<const TomlSection> sections);

}  // namespace leasehold::config
