#include "control/config/named_tables.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <map>
#include <set>

#include "base/address.h"
#include "base/text.h"
#include "control/config/toml_document.h"

namespace leasehold::config {
namespace {

constexpr std::string_view above_first_table = "the keys above the first table";

// The comments before a header tell of the table that follows.
std::string_view without_final_comments(std::string_view text) {
  while (!text.empty()) {
    const size_t start = text.substr(0, text.size() - 1).rfind('\n') + 1;
    const std::string_view line = trimmed(text.substr(start));
    const bool may_end_string = line.ends_with(R"(""")") || line.ends_with("'''");
    if ((!line.empty() && !line.starts_with('#')) || may_end_string) break;
    text = text.substr(0, start);
  }
  return text;
}

// Where a top-level table lies in the text. Its sections need not be neighbours.
struct TableExtent {
  std::string text() const {
    std::string whole;
    for (const std::string_view section : sections) whole += section;
    if (!whole.empty() && !whole.ends_with('\n')) whole += '\n';
    return whole;
  }
  NamedTable read() const;

  bool operator==(const TableExtent&) const = default;

  std::string_view root;
  boost::container::small_vector<std::string_view, 1> sections;
};

std::string name_of_element(const Node& element) {
  if (const Node* cidr = element.find("cidr")) {
    const std::optional<Prefix> prefix = Prefix::parse(trimmed(cidr->text));
    return prefix ? to_string(*prefix) : cidr->text;
  }
  const Node* name = element.find("name");
  if (name == nullptr) name = element.find("interface");
  return name != nullptr ? std::string(trimmed(name->text)) : "";
}

NamedTable TableExtent::read() const {
  NamedTable table{
      std::string(root.empty() ? above_first_table : root), text(), {}, std::string(root)};
  Diagnostics unused;
  table.value = parse_toml(table.text, unused).root;
  if (root.empty() || table.value.children.empty()) return table;
  table.value = Node(std::move(table.value.children.front()));
  if (table.value.is_list() && root != "class")
    table.value = Node(std::move(table.value.children.front()));
  if (root == "subnet" || root == "host" || root == "notify" || root == "port")
    table.name += " " + name_of_element(table.value);
  return table;
}

// The first is what stands above the first header.
std::vector<TableExtent> extents_in(std::string_view text) {
  std::vector<TableExtent> tables;
  std::map<std::string_view, size_t> latest;
  for (const TomlSection& section : split_toml(without_byte_order_mark(text))) {
    const auto [entry, is_new] = latest.try_emplace(section.root);
    if (is_new || (section.starts_element && section.root != "class")) {
      entry->second = tables.size();
      tables.push_back({section.root});
    }
    tables[entry->second].sections.push_back(without_final_comments(section.text));
  }
  return tables;
}

// Those of `tables` whose text none of `others` has.
std::vector<NamedTable> read_unmatched(std::span<const TableExtent> tables,
                                       std::span<const TableExtent> others) {
  absl::flat_hash_set<std::string> texts;
  for (const TableExtent& other : others) texts.insert(other.text());
  std::vector<NamedTable> unmatched;
  for (const TableExtent& table : tables) {
    if (!texts.contains(table.text())) unmatched.push_back(table.read());
  }
  return unmatched;
}

}  // namespace

bool has_same_value(const Node& a, const Node& b) {
  if (a.kind != b.kind || a.text != b.text || a.children.size() != b.children.size()) return false;
  if (!a.is_table()) return std::ranges::equal(a.children, b.children, has_same_value);
  return std::ranges::all_of(a.children, [&](const Node& member) {
    const Node* counterpart = b.find(member.key);
    return counterpart != nullptr && has_same_value(member, *counterpart);
  });
}

std::vector<NamedTable> tables_under(std::string_view text, std::string_view root) {
  std::vector<NamedTable> tables;
  for (const TableExtent& table : extents_in(text)) {
    if (table.root == root) tables.push_back(table.read());
  }
  return tables;
}

std::vector<TableChange> table_changes(std::string_view before, std::string_view after) {
  const std::vector<TableExtent> all_before = extents_in(before);
  const std::vector<TableExtent> all_after = extents_in(after);
  // Most edits leave a long start and a long end as they were.
  const auto start = std::ranges::mismatch(all_before, all_after);
  const auto end = std::mismatch(all_before.rbegin(), std::reverse_iterator(start.in1),
                                 all_after.rbegin(), std::reverse_iterator(start.in2));
  const std::span old_tables(start.in1, end.first.base());
  const std::span new_tables(start.in2, end.second.base());

  std::map<std::string, NamedTable> gone;
  for (NamedTable& table : read_unmatched(old_tables, new_tables)) {
    std::string name = table.name;
    gone.emplace(std::move(name), std::move(table));
  }
  std::vector<TableChange> changes;
  for (NamedTable& table : read_unmatched(new_tables, old_tables)) {
    auto old = gone.extract(table.name);
    if (old && has_same_value(old.mapped().value, table.value)) continue;
    TableChange& change = changes.emplace_back(TableChange{table.name});
    if (old) change.before = std::move(old.mapped());
    change.after = std::move(table);
  }
  for (auto& [name, table] : gone) changes.push_back({name, std::move(table), std::nullopt});
  return changes;
}

std::string with_changes(std::string_view text, std::span<const TableChange> changes) {
  std::map<std::string_view, const TableChange*> unplaced;
  std::set<std::string_view> roots;
  for (const TableChange& change : changes) {
    unplaced.emplace(change.name, &change);
    roots.insert((change.after ? change.after : change.before)->root);
  }
  std::map<const char*, std::pair<size_t, std::string_view>> edits;  // size, and replacement
  for (const TableExtent& table : extents_in(text)) {
    if (!roots.contains(table.root)) continue;
    const auto found = unplaced.extract(table.read().name);
    if (!found) continue;
    const std::optional<NamedTable>& after = found.mapped()->after;
    std::string_view replacement = after ? std::string_view(after->text) : "";
    for (const std::string_view section : table.sections) {
      auto& [size, new_text] = edits[section.data()];
      size += section.size();
      if (!replacement.empty()) new_text = std::exchange(replacement, {});
    }
  }

  std::string result;
  const char* copied = text.begin();
  for (const auto& [start, edit] : edits) {
    result.append(copied, start).append(edit.second);
    copied = start + edit.first;
  }
  result.append(copied, text.end());
  for (const TableChange& change : changes) {
    if (!change.after || !unplaced.contains(change.name)) continue;
    result += result.ends_with("\n\n") ? "" : (result.ends_with('\n') ? "\n" : "\n\n");
    result += change.after->text;
  }
  return result;
}

}  // namespace leasehold::config
