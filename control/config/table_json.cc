#include "control/config/table_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace leasehold::config {
namespace {

// JSON's escapes are TOML's too.
std::string toml_key(const std::string& key) {
  const auto needs_no_quotes = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  return !key.empty() && std::ranges::all_of(key, needs_no_quotes) ? key : to_text(key);
}

std::string toml_value(const Json& value) {
  if (value.is_primitive()) return to_text(value);
  std::vector<std::string> parts;
  for (const auto& item : value.items()) {
    if (value.is_array()) {
      parts.push_back(toml_value(item.value()));
    } else if (!item.value().is_null()) {
      parts.push_back(toml_key(item.key()) + " = " + toml_value(item.value()));
    }
  }
  const std::string joined = fmt::to_string(fmt::join(parts, ", "));
  return value.is_array() ? "[" + joined + "]" : "{ " + joined + " }";
}

}  // namespace

Json json_of(const Node& node) {
  if (node.kind == Node::Kind::integer || node.kind == Node::Kind::boolean)
    return Json::parse(node.text);
  if (!node.is_list() && !node.is_table()) return node.text;
  Json json = node.is_list() ? Json::array() : Json::object();
  for (const Node& child : node.children)
    (node.is_list() ? json.emplace_back() : json[child.key]) = json_of(child);
  return json;
}

std::string toml_of(std::string_view root, const Json& table) {
  std::string keys = fmt::format("[[{}]]\n", root);
  std::string inner_tables;
  for (const auto& item : table.items()) {
    const Json& value = item.value();
    const std::string key = toml_key(item.key());
    if (value.is_array() && !value.empty() && std::ranges::all_of(value, &Json::is_object)) {
      for (const Json& inner : value)
        inner_tables += "\n" + toml_of(fmt::format("{}.{}", root, key), inner);
    } else if (!value.is_null()) {
      keys += fmt::format("{} = {}\n", key, toml_value(value));
    }
  }
  return keys + inner_tables;
}

}  // namespace leasehold::config
