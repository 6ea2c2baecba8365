#include "control/config/options.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "control/config/size_limits.h"
#include "dataplane/snapshot/placeholder.h"
#include "dataplane/wire/dhcp4.h"
#include "dataplane/wire/dhcp6.h"

namespace leasehold::config {
namespace {

constexpr size_t max_value_bytes = 8192;

struct Bounds {
  Family family;
  uint16_t code;
  OptionType type;
  int64_t least;
  int64_t most;
};

constexpr Bounds bounded_options[] = {
    {Family::v4, 26, OptionType::u16, 68, UINT16_MAX},   // RFC 2132 §5.1
    {Family::v6, 32, OptionType::u32, 600, UINT32_MAX},  // RFC 8415 §21.23
    {Family::v6, 82, OptionType::u32, 60, 86400},        // RFC 8415 §21.24
    {Family::v6, 83, OptionType::u32, 60, 86400}};       // RFC 8415 §21.25

const Option* with_code(std::span<const Option> options, uint16_t code) {
  const auto found = std::ranges::find(options, code, &Option::code);
  return found == options.end() ? nullptr : &*found;
}

void insert_in_order(std::vector<Option>& options, Option option) {
  const auto place = std::ranges::lower_bound(options, option.code, {}, &Option::code);
  options.insert(place, std::move(option));
}

void check_bounds(Family family, const Option& option, const Node& entry) {
  for (const Bounds& bounds : bounded_options) {
    if (bounds.family != family || bounds.code != option.code) continue;
    const auto number = decode_option(family, bounds.type, option.value);
    if (!number) reject(entry, "has the wrong size", fmt::format("use {}", name_of(bounds.type)));
    as_integer({Node::Kind::integer, entry.line, entry.key, number->front()}, bounds.least,
               bounds.most);
  }
}

// Settings that other servers keep among the options.
std::optional<uint16_t> owned_code_of(const std::string& name) {
  if (name == "lease-time" || name == "dhcp-lease-time") return 51;
  if (name == "server-id" || name == "dhcp-server-identifier") return 54;
  if (name == "t1" || name == "dhcp-renewal-time") return 58;
  if (name == "t2" || name == "dhcp-rebinding-time") return 59;
  return std::nullopt;
}

void refuse_if_owned(Family family, uint16_t code, const Node& entry) {
  if (const auto remedy = remedy_for_owned_option(family, code)) {
    throw ConfigError(entry.line,
                      fmt::format("option {} is filled in by the server itself", entry.key),
                      std::string(*remedy));
  }
}

[[noreturn]] void refuse_name(const Node& entry, std::initializer_list<Family> families) {
  if (const auto code = owned_code_of(normalized(entry.key)))
    refuse_if_owned(Family::v4, *code, entry);
  for (const Family other : {Family::v4, Family::v6}) {
    if (find_option(other, entry.key) == nullptr) continue;
    throw ConfigError(entry.line,
                      fmt::format("option {} exists only for {}", entry.key, name_of(other)),
                      fmt::format("move it to an {} subnet", name_of(other)));
  }
  std::vector<std::string_view> names;
  for (const Family family : families) {
    for (const StandardOption& option : standard_options(family)) names.push_back(option.name);
  }
  throw ConfigError(entry.line, "unknown option " + in_quotes(entry.key),
                    fmt::format("use the nearest known name, {}, or the option's code with a type",
                                in_quotes(nearest(entry.key, names))));
}

uint16_t code_of(Family family, const Node& entry) {
  if (const StandardOption* standard = find_option(family, entry.key)) return standard->code;
  const auto code = parse_decimal<int64_t>(entry.key);
  if (!code) refuse_name(entry, {family});
  if (*code < 1 || *code > (family == Family::v4 ? 254 : UINT16_MAX)) {
    throw ConfigError(
        entry.line, fmt::format("{} is not an {} option code", *code, name_of(family)),
        "use 1 to 254 for IPv4, and 1 to 65535 in an IPv6 subnet or under options.v6");
  }
  return static_cast<uint16_t>(*code);
}

// host-name = false: hosts are not told their names, in either family.
bool withholds_name(const Node& entry) {
  const StandardOption* standard = find_option(Family::v4, entry.key);
  return standard != nullptr && standard->code == option4::hostname &&
         entry.kind == Node::Kind::boolean && !as_bool(entry);
}

Option option_in(Family family, const Node& entry, Diagnostics& diagnostics) {
  if (withholds_name(entry))
    return {.code = family == Family::v4 ? uint16_t{option4::hostname} : option6::fqdn,
            .withheld = true};
  const uint16_t code = code_of(family, entry);
  refuse_if_owned(family, code, entry);
  const StandardOption* standard = find_option(family, code);
  const auto type = standard != nullptr ? std::optional(standard->type) : std::nullopt;
  Option option = read_option(family, code, type, entry, diagnostics);
  check_bounds(family, option, entry);
  return option;
}

void add_option(std::vector<Option>& options, Family family, const Node& entry,
                Diagnostics& diagnostics) {
  Option option = option_in(family, entry, diagnostics);
  const uint16_t code = option.code;
  if (option.value.size() > max_value_bytes) {
    reject(entry, "is too long for a reply", fmt::format("keep it to {} bytes", max_value_bytes));
  }
  if (with_code(options, code) != nullptr) {
    throw ConfigError(entry.line, fmt::format("{} sets option {} a second time", entry.key, code),
                      "keep one of its spellings");
  }
  if (options.size() == limits::options_in_a_table) {
    reject(entry, "is one option too many",
           fmt::format("set at most {} in one place", limits::options_in_a_table));
  }
  insert_in_order(options, std::move(option));
}

template <class Visit>
void for_each_entry(const Node* options, Diagnostics& diagnostics, Visit visit) {
  if (options == nullptr) return;
  diagnostics.attempt([&] {
    if (!options->is_table()) reject(*options, "is not a table", "write it like { name = value }");
    for (const Node& entry : options->children) {
      if (!diagnostics.is_full()) diagnostics.attempt([&] { visit(entry); });
    }
  });
}

void add_options(std::vector<Option>& options, Family family, const Node* table,
                 Diagnostics& diagnostics) {
  for_each_entry(table, diagnostics,
                 [&](const Node& entry) { add_option(options, family, entry, diagnostics); });
}

// `entry` with only the addresses of one family, if it has any. What is no address counts as IPv4,
// and is reported there.
std::optional<Node> share_of(Family family, Node entry) {
  auto inner = std::ranges::find(entry.children, "value", &Node::key);
  Node& value = entry.is_table() && inner != entry.children.end() ? *inner : entry;
  Node share{.kind = Node::Kind::list, .line = value.line, .key = value.key};
  for (const Node& item : items_of(value)) {
    if (Address::parse(item.text).value_or(Address::v4(0)).family() != family) continue;
    share.children.push_back(item);
  }
  const bool reports_empty_list = family == Family::v4 && items_of(value).empty();
  if (share.children.empty() && !reports_empty_list) return std::nullopt;
  value = std::move(share);
  return entry;
}

// A name goes to each family that has it and that its values fit. A bare code is IPv4's.
void add_to_families(FamilyOptions& options, const Node& entry, Diagnostics& diagnostics) {
  const StandardOption* v4 = find_option(Family::v4, entry.key);
  const StandardOption* v6 = find_option(Family::v6, entry.key);
  const bool is_code = parse_decimal<int64_t>(entry.key).has_value();
  if (v4 == nullptr && v6 == nullptr && !is_code) refuse_name(entry, {Family::v4, Family::v6});
  if (withholds_name(entry)) add_option(options.v6, Family::v6, entry, diagnostics);
  if (v6 == nullptr) return add_option(options.v4, Family::v4, entry, diagnostics);
  if (v4 == nullptr) return add_option(options.v6, Family::v6, entry, diagnostics);
  const bool is_addresses = v4->type == OptionType::ips && entry.find("type") == nullptr;
  for (const Family family : {Family::v4, Family::v6}) {
    if (const auto share = is_addresses ? share_of(family, entry) : entry) {
      add_option(family == Family::v4 ? options.v4 : options.v6, family, *share, diagnostics);
    }
  }
}

}  // namespace

Option read_option(Family family, uint16_t code, std::optional<OptionType> type, const Node& entry,
                   Diagnostics& diagnostics) {
  Option option{.code = code};
  const bool is_container = type == OptionType::suboptions || type == OptionType::vendor;
  const Node* value = &entry;
  if (entry.is_table() && (!is_container || entry.find("value") != nullptr)) {
    ConfigTable table(entry, "an option", diagnostics);
    const Node* named_type = table.find("type");
    table.read("always", option.always, as_bool);
    value = table.find("value");
    table.finish();
    if (named_type != nullptr)
      type = static_cast<OptionType>(as_index(*named_type, option_type_names));
  }
  if (!type || value == nullptr) {
    throw ConfigError(entry.line,
                      fmt::format("option {} has no {}", entry.key, type ? "value" : "type"),
                      R"(write it like { type = "text", value = "x" })");
  }
  option.value = encode_option(family, *type, *value, diagnostics);
  const size_t placeholders =
      type == OptionType::text ? count_placeholders(text_of(option.value)) : 0;
  if (placeholders > max_placeholders)
    reject(*value, "has too many placeholders", fmt::format("use {} at most", max_placeholders));
  option.has_placeholders = placeholders != 0;
  return option;
}

std::vector<Option> read_options(ConfigTable& owner, Family family) {
  std::vector<Option> options;
  add_options(options, family, owner.find("options"), owner.diagnostics());
  return options;
}

FamilyOptions read_options(const Node* options, Diagnostics& diagnostics) {
  FamilyOptions result;
  for_each_entry(options, diagnostics, [&](const Node& entry) {
    if (entry.key == "v4") return add_options(result.v4, Family::v4, &entry, diagnostics);
    if (entry.key == "v6") return add_options(result.v6, Family::v6, &entry, diagnostics);
    add_to_families(result, entry, diagnostics);
  });
  return result;
}

void inherit(std::vector<Option>& options, std::span<const Option> outer) {
  for (const Option& option : outer) {
    if (with_code(options, option.code) == nullptr) insert_in_order(options, option);
  }
}

}  // namespace leasehold::config
