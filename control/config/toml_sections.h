#pragma once

#include <string_view>
#include <vector>

namespace leasehold::config {

// A table header and the lines up to the next one.
struct TomlSection {
  std::string_view text;
  unsigned line = 1;
  std::string_view root;        // "subnet" for [[subnet.pool]]; empty above the first header
  bool starts_element = false;  // [[subnet]] does, [[subnet.pool]] does not
  bool is_inner = false;        // [[subnet.pool]] is, [[subnet]] is not
  unsigned unclosed_at = 0;     // a line where a multi-line string begins that never ends
  unsigned too_deep_at = 0;     // a line that nests beyond Node::max_depth
  unsigned dots = 0;            // outside strings and comments
};

// Cuts a document at its headers. After a syntax error it still finds the next header.
// Throws a LimitExceeded if there are more tables or values than a file may have.
std::vector<TomlSection> split_toml(std::string_view text);

// Takes the first line off a text that is not empty, with its line end.
std::string_view take_line(std::string_view& text);

// The line that sets a key of the table which begins at `table_line`, or else that very line.
unsigned line_of_key(std::string_view text, unsigned table_line, std::string_view key);

}  // namespace leasehold::config
