#include "control/config/difference.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/text.h"
#include "control/config/hidden_urls.h"
#include "control/config/toml_document.h"
#include "control/config/values.h"

namespace leasehold::config {
namespace {

// The value that names an element of an array of tables; null for any other node.
const Node* naming_key_of(const Node& table) {
  if (!table.is_table()) return nullptr;
  for (const std::string_view key : {"name", "cidr", "range", "prefix", "interface"}) {
    if (const Node* name = table.find(key)) return name;
  }
  return nullptr;
}

// A webhook's path and query, and a program's arguments, may hold a secret.
std::optional<std::string> discreetly(const Node& node) {
  if (node.key == "webhook" && node.kind == Node::Kind::text) {
    const size_t path = node.text.find_first_of("/?#", node.text.find("//") + 2);
    if (path != std::string::npos) return '"' + node.text.substr(0, path) + "/...\"";
  }
  if (node.key == "exec" && node.is_list() && node.children.size() > 1)
    return "[\"" + node.children.front().text + "\", ...]";
  return std::nullopt;
}

bool is_same(const Node& a, const Node& b) {
  return a.kind == b.kind && a.key == b.key && a.text == b.text &&
         std::ranges::equal(a.children, b.children, is_same);
}

std::string written(const Node& node) {
  if (auto text = discreetly(node)) return std::move(*text);
  if (node.kind == Node::Kind::text) return '"' + node.text + '"';
  if (!node.is_list() && !node.is_table()) return node.text;
  std::string text;
  for (const Node& child : node.children) {
    text +=
        (text.empty() ? "" : ", ") + (node.is_table() ? child.key + " = " : "") + written(child);
  }
  return node.is_list() ? "[" + text + "]" : "{ " + text + " }";
}

// A table's members by label: a key, or for an element of an array of tables, its key and name.
std::map<std::string, const Node*> members_of(const Node& table) {
  std::map<std::string, const Node*> members;
  for (const Node& child : table.children) {
    const bool named = child.is_list() && !child.children.empty() &&
                       naming_key_of(child.children.front()) != nullptr;
    if (!named) {
      members[child.key] = &child;
      continue;
    }
    for (const Node& element : child.children) {
      const Node* name = naming_key_of(element);
      members[child.key + " " + (name != nullptr ? name->text : written(element))] = &element;
    }
  }
  return members;
}

void compare(const Node& before, const Node& after, const std::string& path,
             std::vector<Difference>& found) {
  auto old_members = members_of(before);
  for (const auto& [label, now] : members_of(after)) {
    const auto old = old_members.extract(label);
    if (!old) {
      found.push_back({path + label, {}, written(*now)});
    } else if (old.mapped()->is_table() && now->is_table()) {
      compare(*old.mapped(), *now, path + label + ", ", found);
    } else if (!is_same(*old.mapped(), *now)) {
      found.push_back({path + label, written(*old.mapped()), written(*now)});
    }
  }
  for (const auto& [label, old] : old_members) found.push_back({path + label, written(*old), {}});
}

// So that a URL and its placeholder are no difference.
Node document_as_stored(std::string_view text) {
  const std::optional<HiddenUrls> hidden = hide_urls(text);
  Diagnostics unused;
  return parse_toml(without_byte_order_mark(hidden ? hidden->text : text), unused).root;
}

}  // namespace

std::vector<Difference> differences(std::string_view before, std::string_view after) {
  std::vector<Difference> found;
  compare(document_as_stored(before), document_as_stored(after), "", found);
  return found;
}

}  // namespace leasehold::config
