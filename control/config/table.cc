#include "control/config/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "control/config/spelling.h"

namespace leasehold {
namespace {

constexpr size_t usual_known_keys = 32;

// It cannot be seen, and makes a name or a path another one. Only the user knows if that is meant.
void warn_of_outer_space(const Node& value, Diagnostics& diagnostics) {
  for (const std::string_view space : {" ", "\u00a0"}) {
    if (!value.text.starts_with(space) && !value.text.ends_with(space)) continue;
    return diagnostics.warning(
        value.line,
        fmt::format("{} begins or ends with a space, which is part of it", shown(value.text)),
        "remove the space unless it is meant");
  }
}

}  // namespace

Table::Table(const Node& node, std::string_view title, Diagnostics& diagnostics)
    : node_(node), title_(title), diagnostics_(diagnostics) {
  if (!node.is_table()) reject(node, "is not a table", fmt::format("write it as {}", title));
  known_.reserve(usual_known_keys);
}

const Node* Table::find(std::string_view key) {
  known_.push_back(key);
  return node_.find(key);
}

bool Table::knows(std::string_view key) const {
  return std::ranges::find(known_, key) != known_.end();
}

void Table::forbid(std::string_view key, const std::string& problem, const std::string& remedy) {
  if (const Node* value = find(key)) {
    diagnostics_.error(value->line, fmt::format("{} {}", key, problem), remedy);
  }
}

void Table::allow_at_most(std::string_view key, size_t most) {
  const Node* tables = find(key);
  if (tables == nullptr || items_of(*tables).size() <= most) return;
  throw Excess(items_of(*tables)[most].line,
               fmt::format("there are more than {} [[{}]] tables", most, key),
               "divide them among several servers");
}

std::vector<const Node*> Table::unknown_keys() const {
  std::vector<const Node*> unknown;
  for (const Node& child : node_.children) {
    if (!knows(child.key)) unknown.push_back(&child);
  }
  return unknown;
}

void Table::finish() {
  for (const Node& child : node_.children) {
    for (const Node& value : items_of(child)) warn_of_outer_space(value, diagnostics_);
  }
  for (const Node* unknown : unknown_keys()) {
    if (diagnostics_.is_full()) return;
    const std::string_view meant = nearest(unknown->key, known_);
    const bool is_slip = resembles(unknown->key, meant);
    // A misspelt key is one error, not also a missing key.
    if (is_slip) std::erase(missing_, meant);
    diagnostics_.error(unknown->line,
                       fmt::format("unknown key {} in {}", shown(unknown->key), title_),
                       is_slip ? fmt::format("did you mean {}?", shown(meant))
                               : "remove or move it: the nearest known key is " + shown(meant));
  }
  for (const std::string_view key : missing_) {
    diagnostics_.error(line(), fmt::format("{} has no {}", title_, key), "add that key");
  }
}

}  // namespace leasehold
