#include <set>
#include <tuple>

#include "base/text.h"
#include "control/config/readers.h"
#include "control/config/schema.h"
#include "dataplane/snapshot/topology.h"

namespace leasehold::config {

namespace {

constexpr size_t max_classes = 100'000;

std::span<const Node> values_of(const Node& condition) {
  if (items_of(condition).empty())
    reject(condition, "lists nothing, so no client would match", "give a value");
  return items_of(condition);
}

size_t count_relay_patterns(const ClientClass& of) {
  size_t count = 0;
  for (const Condition& condition : of.all_of)
    count += std::ranges::count(RelayPatterns::fields, condition.field) * condition.any_of.size();
  return count;
}

ClientClass read_class(ConfigTable& table) {
  ClientClass read{.line = table.line()};
  read_keys(table, class_keys, read);
  if (!table.is_bad("match") && (read.all_of.empty() || table.peek("match")->is_list())) {
    table.diagnostics().error(table.line(),
                              "class " + in_quotes(read.name) + " needs one table of conditions",
                              R"(give it one like match = { vendor-class = "onie*" })");
  }
  read.boot = profile_id(read.boot_name);
  return read;
}

}  // namespace

// A star at the end makes it a prefix, and a star alone asks only that the field is there.
Condition::Pattern as_pattern(const Node& node) {
  Node bare = node;
  std::string& text =
      bare.is_table() && bare.children.size() == 1 ? bare.children.front().text : bare.text;
  const bool is_prefix = text.ends_with('*');
  if (is_prefix) text.pop_back();
  if (is_prefix && text.empty()) return {{}, true};
  if (is_prefix && bare.is_table() && text.ends_with(':')) text.pop_back();
  return {std::string(text_of(as_text_or_hex(bare))), is_prefix};
}

Condition::Pattern as_mac_prefix(const Node& node) {
  const Buffer bytes = as_hex(node);
  if (bytes.size() > sizeof(Mac))
    reject(node, "is longer than a MAC", R"(give its first bytes, like "0c:c4:7a")");
  return {std::string(text_of(bytes)), true};
}

// A client lists its architectures, the best first.
Condition::Pattern as_first_architecture(const Node& node) {
  std::array<uint8_t, 2> wire{};
  store_be16(wire.data(), as_architecture(node));
  return {std::string(text_of(wire)), true};
}

void add_condition(ClientClass& to, Field field, const Node& node,
                   Condition::Pattern (*convert)(const Node&)) {
  Condition& condition = to.all_of.emplace_back(Condition{field});
  for (const Node& item : values_of(node)) condition.any_of.push_back(convert(item));
}

// A pattern is of whole bytes, so a prefix that ends within one has a pattern for each value of it.
void read_relay_condition(ConfigTable& match, std::string_view key, ClientClass& to) {
  const Node* node = match.find(key);
  if (node == nullptr) return;
  Condition& condition = to.all_of.emplace_back(Condition{{Field::Kind::relay}});
  for (const Node& item : values_of(*node)) {
    const bool is_prefix = item.text.find('/') != std::string::npos;
    const Range range =
        is_prefix ? as_network(item).range() : Range{as_address(item), as_address(item)};
    AddressField first = field_of(range.first);
    const AddressField last = field_of(range.last);
    const size_t at =
        std::min<size_t>(std::ranges::mismatch(first, last).in1 - first.begin(), first.size() - 1);
    for (unsigned byte = first[at]; byte <= last[at]; ++byte) {
      first[at] = static_cast<uint8_t>(byte);
      condition.any_of.push_back({std::string(text_of(first).substr(0, at + 1)), true});
    }
  }
}

void read_subnet_condition(ConfigTable& match, std::string_view key, ClientClass& to) {
  const Node* node = match.find(key);
  if (node == nullptr) return;
  Condition& condition = to.all_of.emplace_back(Condition{{Field::Kind::subnet}});
  for (const Node& item : values_of(*node)) condition.subnets.push_back(as_network(item));
}

void read_option4_conditions(ConfigTable& match, std::string_view key, ClientClass& to) {
  match.for_each_member(key, R"({ 60 = "onie*" })", [&](const Node& node) {
    add_condition(to, {Field::Kind::option4, as_number_key(node, 254)}, node, as_pattern);
  });
}

void read_option6_conditions(ConfigTable& match, std::string_view key, ClientClass& to) {
  match.for_each_member(key, R"({ 15 = "*" })", [&](const Node& node) {
    add_condition(to, {Field::Kind::option6, as_number_key(node, UINT16_MAX)}, node, as_pattern);
  });
}

void read_match(ConfigTable& table, std::string_view key, ClientClass& to) {
  table.for_each_table(key, key, [&](ConfigTable& match) { read_keys(match, match_keys, to); });
}

void read_classes(ConfigTable& file, std::string_view key, Config& config) {
  std::vector<ClientClass>& classes = config.classes;
  std::set<std::string> names;
  size_t relay_patterns = 0;
  file.for_each_table(key, "[[class]]", [&](ConfigTable& table) {
    const std::string& name = classes.emplace_back(read_class(table)).name;
    if (!name.empty() && !names.insert(name).second) {
      table.diagnostics().error(table.line(), "there is already a class " + in_quotes(name),
                                "give each its own name");
    }
    if ((relay_patterns += count_relay_patterns(classes.back())) > RelayPatterns::max_patterns) {
      throw LimitExceeded(table.line(),
                          "the classes list more than 500,000 switch ports and relays",
                          "use a [[host]] for each single machine");
    }
    if (classes.size() == max_classes + 1) {
      table.diagnostics().error(table.line(), "there are more than 100,000 classes",
                                "use a [[host]] for each single machine");
    }
  });
}

}  // namespace leasehold::config
