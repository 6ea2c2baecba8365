#include <nlohmann/json.hpp>

#include "control/config/parse.h"
#include "control/config/readers.h"

namespace leasehold::config {
namespace {

using SortedJson = nlohmann::json;  // by key, as TOML is read

constexpr size_t max_host_bytes = 64 << 10;

Node::Kind kind_of(const SortedJson& value) {
  using enum Node::Kind;
  if (value.is_object()) return table;
  if (value.is_array()) return list;
  if (value.is_string()) return text;
  if (value.is_boolean()) return boolean;
  return value.is_number_integer() ? integer : other;
}

Node to_node(const SortedJson& value, const std::string& key, unsigned depth) {
  if (depth > Node::max_depth) {
    throw ConfigError(0, "values nest more than " + std::to_string(Node::max_depth) + " deep",
                      "no setting nests so deep, so check the brackets");
  }
  Node node{.kind = kind_of(value), .key = key};
  if (value.is_primitive()) {
    node.text = value.is_string() ? value.get<std::string>() : value.dump();
    return node;
  }
  for (const auto& item : value.items()) {
    // A key that is null is not set.
    if (node.is_table() && item.value().is_null()) continue;
    node.children.push_back(
        to_node(item.value(), node.is_list() ? node.item_key() : item.key(), depth + 1));
  }
  return node;
}

Node parse_object(std::string_view json) {
  if (json.size() > max_host_bytes) {
    throw ConfigError(0, "the host is larger than 64 KiB", "move its options to the subnet");
  }
  const SortedJson value = SortedJson::parse(json, nullptr, /*allow_exceptions=*/false);
  if (!value.is_object()) {
    throw ConfigError(0, "the host is not a valid JSON object",
                      R"(write it like {"name": "node-1", "macs": ["52:54:00:13:2c:8d"]})");
  }
  return to_node(value, "host", 0);
}

}  // namespace

ParsedHost parse_host_json(std::string_view json) {
  ParsedHost parsed;
  Diagnostics diagnostics;
  diagnostics.attempt([&] {
    const Node object = parse_object(json);
    ConfigTable table(object, "the host", diagnostics);
    parsed.host = read_host(table);
    table.finish();
  });
  parsed.errors = diagnostics.errors("");
  return parsed;
}

}  // namespace leasehold::config
