#include "control/config/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace leasehold::config {
namespace {

constexpr size_t usual_known_keys = 32;

// It cannot be seen, and makes a name or a path another one. Only the user knows if that is meant.
void warn_of_outer_space(const Node& value, Diagnostics& diagnostics) {
  for (const std::string_view space : {" ", "\u00a0"}) {
    if (!value.text.starts_with(space) && !value.text.ends_with(space)) continue;
    return diagnostics.warning(
        value.line,
        fmt::format("{} begins or ends with a space, which is part of it", in_quotes(value.text)),
        "remove the space unless it is meant");
  }
}

}  // namespace

ConfigTable::ConfigTable(const Node& node, std::string_view title, Diagnostics& diagnostics,
                         const ConfigTable* outer)
    : node_(node), title_(title), diagnostics_(diagnostics), outer_(outer) {
  if (!node.is_table()) reject(node, "is not a table", fmt::format("write it as {}", title));
  known_.reserve(usual_known_keys);
}

const Node* ConfigTable::find(std::string_view key) {
  known_.push_back(key);
  return node_.find(key);
}

bool ConfigTable::knows(std::string_view key) const {
  return std::ranges::find(known_, key) != known_.end();
}

void ConfigTable::forbid(std::string_view key, std::string_view problem, std::string_view remedy) {
  if (const Node* value = find(key)) {
    diagnostics_.error(value->line, fmt::format("{} {}", key, problem), std::string(remedy));
  }
}

void ConfigTable::allow_at_most(std::string_view key, size_t most) {
  const Node* tables = find(key);
  if (tables == nullptr || items_of(*tables).size() <= most) return;
  throw LimitExceeded(items_of(*tables)[most].line,
                      fmt::format("there are more than {} [[{}]] tables", most, key),
                      "divide them among several servers");
}

std::vector<const Node*> ConfigTable::unknown_keys() const {
  std::vector<const Node*> unknown;
  for (const Node& child : node_.children) {
    if (!knows(child.key)) unknown.push_back(&child);
  }
  return unknown;
}

void ConfigTable::finish() {
  for (const Node& child : node_.children) {
    for (const Node& value : items_of(child)) warn_of_outer_space(value, diagnostics_);
  }
  for (const Node* unknown : unknown_keys()) {
    if (diagnostics_.is_full()) return;
    if (unknown->key == "include") {
      diagnostics_.error(unknown->line, fmt::format("include is a key of {} here", title_),
                         "move it to the top of the file, above the first table");
      continue;
    }
    const std::string_view meant = nearest(unknown->key, known_);
    const bool is_slip = resembles(unknown->key, meant);
    // A misspelt key is one error, not also a missing key.
    if (is_slip) std::erase(missing_, meant);
    diagnostics_.error(unknown->line,
                       fmt::format("unknown key {} in {}", in_quotes(unknown->key), title_),
                       is_slip ? fmt::format("did you mean {}?", in_quotes(meant))
                               : "remove or move it: the nearest known key is " + in_quotes(meant));
  }
  for (const std::string_view key : missing_) {
    diagnostics_.error(line(), fmt::format("{} has no {}", title_, key), "add that key");
  }
}

}  // namespace leasehold::config
