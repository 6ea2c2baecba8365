#include "control/config/merge.h"

#include <algorithm>
#include <map>

#include "control/config/schema.h"

namespace leasehold::config {
namespace {

// An absent table is as good as an empty one.
Node shared_value(const std::optional<NamedTable>& table) {
  if (!table) return {};
  const std::string_view root = table->root;
  if (root == "port" || root == "api" || root == "cluster" || root == "dnsmasq") return {};
  Node value = table->value;
  if (root != "server") return value;
  for (const ConfigKey<ServerConfig>& key : server_keys) {
    if (key.differs == nullptr) continue;
    std::erase_if(value.children, [&](const Node& each) { return each.key == key.names.front(); });
  }
  return value;
}

bool are_alike(const std::optional<NamedTable>& a, const std::optional<NamedTable>& b) {
  return has_same_value(shared_value(a), shared_value(b));
}

}  // namespace

std::vector<TableChange> shared_changes(std::string_view before, std::string_view after) {
  std::vector<TableChange> changes = table_changes(before, after);
  std::erase_if(changes,
                [](const TableChange& each) { return are_alike(each.before, each.after); });
  return changes;
}

MergedText merge(std::string_view base, std::string_view file, std::string_view in_force) {
  std::map<std::string, std::optional<NamedTable>> edited;
  for (TableChange& change : shared_changes(base, file))
    edited.emplace(change.name, std::move(change.after));
  MergedText result;
  std::vector<TableChange> kept;
  for (TableChange& change : shared_changes(base, in_force)) {
    const auto edit = edited.find(change.name);
    if (edit == edited.end()) {
      kept.push_back(std::move(change));
    } else if (!are_alike(edit->second, change.after)) {
      result.conflicts.push_back(change.name);
    }
  }
  result.text = with_changes(file, kept);
  return result;
}

}  // namespace leasehold::config
