#pragma once

#include "control/config/named_tables.h"

// A server's own file beside the configuration in force, which others may have changed.

namespace leasehold::config {

// As table_changes(), less what is each node's own, such as its ports.
std::vector<TableChange> shared_changes(std::string_view before, std::string_view after);

struct MergedText {
  std::string text;
  std::vector<std::string> conflicts;  // the tables that both have changed, and not alike
};

// `file` with the changes that lead from `base` to `in_force`, table by table.
MergedText merge(std::string_view base, std::string_view file, std::string_view in_force);

}  // namespace leasehold::config
