#include <set>
#include <tuple>

#include "control/config/readers.h"
#include "control/config/spelling.h"
#include "dataplane/snapshot/topology.h"

namespace leasehold {
namespace {

constexpr size_t max_classes = 100'000;

using Pattern = Condition::Pattern;

// A star at the end makes it a prefix, and a star alone asks only that the field is there.
Pattern as_pattern(const Node& node) {
  Node bare = node;
  std::string& text =
      bare.is_table() && bare.children.size() == 1 ? bare.children.front().text : bare.text;
  const bool is_prefix = text.ends_with('*');
  if (is_prefix) text.pop_back();
  if (is_prefix && text.empty()) return {{}, true};
  if (is_prefix && bare.is_table() && text.ends_with(':')) text.pop_back();
  return {std::string(text_of(as_text_or_hex(bare))), is_prefix};
}

Pattern as_mac_prefix(const Node& node) {
  const Buffer bytes = as_hex(node);
  if (bytes.size() > sizeof(Mac))
    reject(node, "is longer than a MAC", R"(give its first bytes, like "0c:c4:7a")");
  return {std::string(text_of(bytes)), true};
}

// A client lists its architectures, the best first.
Pattern as_first_architecture(const Node& node) {
  std::array<uint8_t, 2> wire{};
  store_be16(wire.data(), as_architecture(node));
  return {std::string(text_of(wire)), true};
}

std::span<const Node> values_of(const Node& condition) {
  if (items_of(condition).empty())
    reject(condition, "lists nothing, so no client would match", "give a value");
  return items_of(condition);
}

void add_condition(ClientClass& to, Field field, const Node& node,
                   Pattern (*convert)(const Node&)) {
  Condition& condition = to.all_of.emplace_back(Condition{field});
  for (const Node& item : values_of(node)) condition.any_of.push_back(convert(item));
}

// A pattern is of whole bytes, so a prefix that ends within one has a pattern for each value of it.
void add_relays(ClientClass& to, const Node& node) {
  Condition& condition = to.all_of.emplace_back(Condition{{Field::Kind::relay}});
  for (const Node& item : values_of(node)) {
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

void add_subnets(ClientClass& to, const Node& node) {
  Condition& condition = to.all_of.emplace_back(Condition{{Field::Kind::subnet}});
  for (const Node& item : values_of(node)) condition.subnets.push_back(as_network(item));
}

size_t count_relay_patterns(const ClientClass& of) {
  size_t count = 0;
  for (const Condition& condition : of.all_of)
    count += std::ranges::count(RelayPatterns::fields, condition.field) * condition.any_of.size();
  return count;
}

void read_match(Table& match, ClientClass& into) {
  using enum Field::Kind;
  constexpr std::tuple<std::string_view, Field::Kind, Pattern (*)(const Node&)> fields[] = {
      {"mac-prefix", mac, as_mac_prefix},     {"vendor-class", vendor_class, as_pattern},
      {"user-class", user_class, as_pattern}, {"arch", architecture, as_first_architecture},
      {"circuit-id", circuit_id, as_pattern}, {"interface-id", circuit_id, as_pattern},
      {"remote-id", remote_id, as_pattern},
  };
  for (const auto& [key, kind, convert] : fields) {
    if (const Node* node = match.find(key))
      match.diagnostics().attempt([&] { add_condition(into, {kind}, *node, convert); });
  }
  if (const Node* node = match.find("relay"))
    match.diagnostics().attempt([&] { add_relays(into, *node); });
  if (const Node* node = match.find("subnet"))
    match.diagnostics().attempt([&] { add_subnets(into, *node); });
  match.for_each_member("option", R"({ 60 = "onie*" })", [&](const Node& node) {
    add_condition(into, {option4, as_number_key(node, 254)}, node, as_pattern);
  });
  match.for_each_member("option6", R"({ 15 = "*" })", [&](const Node& node) {
    add_condition(into, {option6, as_number_key(node, UINT16_MAX)}, node, as_pattern);
  });
}

ClientClass read_class(Table& table) {
  ClientClass read{.line = table.line()};
  table.require("name", read.name, as_line);
  const size_t errors = table.diagnostics().error_count();
  table.for_each_table("match", "match", [&](Table& match) { read_match(match, read); });
  const Node* match = table.find("match");
  if (table.diagnostics().error_count() == errors && (read.all_of.empty() || match->is_list())) {
    table.diagnostics().error(table.line(),
                              "class " + shown(read.name) + " needs one table of conditions",
                              R"(give it one like match = { vendor-class = "onie*" })");
  }
  const FamilyOptions options = read_options(table.find("options"), table.diagnostics());
  read.options4 = OptionSet(options.v4);
  read.options6 = OptionSet(options.v6);
  table.read("lease-time", read.lease_time, as_duration);
  table.read("ignore", read.ignored, as_bool);
  table.read("boot", read.boot_name, as_line);
  read.boot = profile_id(read.boot_name);
  return read;
}

}  // namespace

std::vector<ClientClass> read_classes(Table& file) {
  std::vector<ClientClass> classes;
  std::set<std::string> names;
  size_t relay_patterns = 0;
  file.for_each_table("class", "[[class]]", [&](Table& table) {
    const std::string& name = classes.emplace_back(read_class(table)).name;
    if (!name.empty() && !names.insert(name).second) {
      table.diagnostics().error(table.line(), "there is already a class " + shown(name),
                                "give each its own name");
    }
    if ((relay_patterns += count_relay_patterns(classes.back())) > RelayPatterns::max_patterns) {
      throw Excess(table.line(), "the classes list more than 500,000 switch ports and relays",
                   "make hosts of single machines");
    }
    if (classes.size() == max_classes + 1) {
      table.diagnostics().error(table.line(), "there are more than 100,000 classes",
                                "make hosts of single machines");
    }
  });
  return classes;
}

}  // namespace leasehold
