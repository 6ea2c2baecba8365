#pragma once

#include "control/config/diagnostics.h"
#include "control/config/values.h"

namespace leasehold {

// Reads one table key by key. A bad value is reported and leaves its target as it was, so that one
// run finds every error. The keys that a reader asks for are the known ones: `finish` reports the
// rest. A `convert` is one of values.h, or any function of a Node that may throw a Mistake.
class Table {
 public:
  // `title` names the table in messages: "[[subnet]]". Throws a Mistake if `node` is no table.
  Table(const Node& node, std::string_view title, Diagnostics& diagnostics);

  unsigned line() const { return node_.line; }
  Diagnostics& diagnostics() const { return diagnostics_; }

  const Node* find(std::string_view key);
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

  // Appends the items of a list, or a lone value.
  template <class T, class Convert>
  void read_list(std::string_view key, std::vector<T>& target, Convert convert) {
    for_each_item(key, [&](const Node& item) { target.push_back(convert(item)); });
  }

  // Calls `visit(Table&)` for each table of an array, or for a lone table, and finishes it.
  template <class Visit>
  void for_each_table(std::string_view key, std::string_view title, Visit visit) {
    for_each_item(key, [&](const Node& item) {
      Table table(item, title, diagnostics_);
      visit(table);
      table.finish();
    });
  }

  // Throws an Excess if the array of tables is longer.
  void allow_at_most(std::string_view key, size_t most);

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
  void forbid(std::string_view key, const std::string& problem, const std::string& remedy);

  std::vector<const Node*> unknown_keys() const;
  // Reports the unknown keys, and the required ones that are missing.
  void finish();

 private:
  template <class Visit>
  void for_each_item(std::string_view key, Visit visit) {
    const Node* value = find(key);
    if (value == nullptr) return;
    for (const Node& item : items_of(*value)) {
      if (diagnostics_.is_full()) return;
      diagnostics_.attempt([&] { visit(item); });
    }
  }

  const Node& node_;
  std::string_view title_;
  Diagnostics& diagnostics_;
  std::vector<std::string_view> known_;
  std::vector<std::string_view> missing_;
};

}  // namespace leasehold
