#pragma once

#include <algorithm>

#include "control/config/diagnostics.h"
#include "control/config/values.h"

namespace leasehold::config {

// Reads one table key by key. A bad value is reported and leaves its target as it was, so that one
// run finds every error. The keys that a reader asks for are the known ones: `finish` reports the
// rest. A `convert` is one of values.h, or any function of a Node that may throw a ConfigError.
class ConfigTable {
 public:
  // `title` names the table in messages: "[[subnet]]". Throws a ConfigError if `node` is no table.
  ConfigTable(const Node& node, std::string_view title, Diagnostics& diagnostics,
              const ConfigTable* outer = nullptr);

  unsigned line() const { return node_.line; }
  Diagnostics& diagnostics() const { return diagnostics_; }

  // The table that this one stands in.
  const ConfigTable& outer() const { return *outer_; }

  // Makes the key a known one.
  const Node* find(std::string_view key);
  // Null if it is absent.
  const Node* peek(std::string_view key) const { return node_.find(key); }
  bool has(std::string_view key) const { return peek(key) != nullptr; }

  // Runs what reads a key, and remembers whether that reported anything.
  template <class Step>
  void track(std::string_view key, Step step) {
    const size_t errors = diagnostics_.error_count();
    const size_t warnings = diagnostics_.warning_count();
    diagnostics_.attempt(step);
    if (diagnostics_.error_count() != errors || diagnostics_.is_full()) bad_.push_back(key);
    if (diagnostics_.warning_count() != warnings) warned_of_.push_back(key);
  }
  std::span<const std::string_view> bad_keys() const { return bad_; }
  bool is_bad(std::string_view key) const { return std::ranges::count(bad_, key) != 0; }
  bool is_good(std::string_view key) const { return has(key) && !is_bad(key); }
  bool has_warned_of(std::string_view key) const {
    return std::ranges::count(warned_of_, key) != 0;
  }

  bool knows(std::string_view key) const;

  // Returns whether the key is there and its value good.
  template <class T, class Convert>
  bool read(std::string_view key, T& target, Convert convert) {
    const Node* value = find(key);
    return value != nullptr &&
           diagnostics_.attempt([&] { target = static_cast<T>(convert(*value)); });
  }

  template <class T, class Convert>
  bool require(std::string_view key, T& target, Convert convert) {
    if (node_.find(key) == nullptr) missing_.push_back(key);
    return read(key, target, convert);
  }

  // Calls `visit(const Node&)` for each item of a list, or for a lone value.
  template <class Visit>
  void for_each_item(std::string_view key, Visit visit) {
    const Node* value = find(key);
    if (value == nullptr) return;
    for (const Node& item : items_of(*value)) {
      if (diagnostics_.is_full()) return;
      diagnostics_.attempt([&] { visit(item); });
    }
  }

  // Appends the items of a list, or a lone value.
  template <class T, class Convert>
  void read_list(std::string_view key, std::vector<T>& target, Convert convert) {
    for_each_item(key, [&](const Node& item) { target.push_back(convert(item)); });
  }

  // Calls `visit(ConfigTable&)` for each table of an array, or for a lone table, and finishes it.
  template <class Visit>
  void for_each_table(std::string_view key, std::string_view title, Visit visit) {
    for_each_item(key, [&](const Node& item) {
      ConfigTable table(item, title, diagnostics_, this);
      visit(table);
      table.finish();
    });
  }

  // Throws a LimitExceeded if the array of tables is longer.
  void allow_at_most(std::string_view key, size_t most);

  // Makes each of two keys required if the other is set.
  void require_both_or_neither(std::string_view one, std::string_view other) {
    if (has(one) != has(other)) missing_.push_back(has(one) ? other : one);
  }

  // Calls `visit(const Node&)` for each member of a table whose keys are the user's to choose.
  template <class Visit>
  void for_each_member(std::string_view key, std::string_view example, Visit visit) {
    const Node* table = find(key);
    if (table == nullptr) return;
    if (!table->is_table()) {
      return diagnostics_.error(table->line, std::string(key) + " is not a table",
                                "write it like " + std::string(example));
    }
    for (const Node& member : table->children) {
      if (diagnostics_.is_full()) return;
      diagnostics_.attempt([&] { visit(member); });
    }
  }

  // Reports a key that is known but has no place here, if it is set.
  void forbid(std::string_view key, std::string_view problem, std::string_view remedy);

  std::vector<const Node*> unknown_keys() const;
  // Reports the unknown keys, and the required ones that are missing.
  void finish();

 private:
  const Node& node_;
  std::string_view title_;
  Diagnostics& diagnostics_;
  const ConfigTable* outer_;
  std::vector<std::string_view> known_;
  std::vector<std::string_view> bad_;
  std::vector<std::string_view> warned_of_;
  std::vector<std::string_view> missing_;
};

}  // namespace leasehold::config
