#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "control/config/node.h"

// A valid configuration's text as its top-level tables, so that they can be compared and replaced
// one by one while the rest keeps its comments and layout.

namespace leasehold::config {

// A top-level table with its inner tables. All classes are one, since their order counts.
struct NamedTable {
  std::string name;  // "subnet 10.0.0.0/24", "host node-1", "limits"
  std::string text;
  Node value;
  std::string root;  // "subnet"
};

// A table that two texts do not agree on. Layout, comments and the order of keys do not count.
struct TableChange {
  std::string name;
  std::optional<NamedTable> before;
  std::optional<NamedTable> after;
};

bool has_same_value(const Node& a, const Node& b);

std::vector<NamedTable> tables_under(std::string_view text, std::string_view root);

// It parses only the tables whose text differs.
std::vector<TableChange> table_changes(std::string_view before, std::string_view after);

// Gives each table the text of its change's `after`: in its place, or else at the end.
std::string with_changes(std::string_view text, std::span<const TableChange> changes);

}  // namespace leasehold::config
