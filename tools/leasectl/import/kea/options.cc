#include "tools/leasectl/import/kea/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "control/config/values.h"
#include "tools/leasectl/import/kea/unsupported.h"

namespace leasehold::importer::kea {
namespace {

using enum config::OptionType;

constexpr std::pair<std::string_view, config::OptionType> types[] = {
    {"ipv4-address", ip}, {"ipv6-address", ip}, {"uint8", u8},   {"int8", u8},
    {"uint16", u16},      {"int16", u16},       {"uint32", u32}, {"int32", i32},
    {"boolean", boolean}, {"string", text},     {"binary", hex}, {"fqdn", domain},
    {"tuple", texts}};

// Those that the configuration has no name for.
constexpr std::tuple<std::string_view, std::string_view, uint16_t, config::OptionType>
    protocol_options[] = {{"dhcp", "dhcp-lease-time", 51, u32},
                          {"dhcp", "dhcp-server-identifier", 54, ip},
                          {"dhcp", "dhcp-client-identifier", 61, hex},
                          {"dhcp6", "preference", 7, u8},
                          {"dhcp6", "user-class", 15, hex}};

std::string trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t");
  if (first == text.npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(" \t") + 1 - first));
}

// A backslash makes a comma part of its value.
std::vector<std::string> values_of(std::string_view data) {
  std::vector<std::string> values(1);
  for (size_t at = 0; at < data.size(); ++at) {
    const bool is_escape = data.substr(at, 2) == "\\," || data.substr(at, 2) == "\\\\";
    if (data[at] == ',') {
      values.emplace_back();
    } else {
      values.back() += data[is_escape ? ++at : at];
    }
  }
  for (std::string& value : values) value = trimmed(value);
  std::erase(values, "");
  return values;
}

OptionFormat format_of(const KeaJson& definition) {
  const std::string& type = definition.at("type").text();
  OptionFormat format{.is_array = definition.flag_at("array")};
  if (type == "empty") return format;
  for (const auto& name : values_of(type == "record" ? definition.text_at("record-types") : type)) {
    const auto found = std::ranges::find(types, name, [](auto& each) { return each.first; });
    if (found == std::end(types)) {
      throw Unsupported("an option of the type " + in_quotes(name) + " is not carried over",
                        "set it by its code, in hex");
    }
    format.fields.push_back(found->second);
  }
  return format;
}

std::string item_of(config::OptionType type, std::string value, const std::string& name) {
  if (type == hex) {
    const auto bytes = parse_bytes(value);
    return bytes ? *bytes : encode_items(Family::v4, OptionFormat::of(hex), name, {});
  }
  if (type == routes && value.find('-') != value.npos) value.replace(value.find('-'), 1, " via ");
  if (!value.starts_with("0x") || !is_among(name_of(type), "u* i32")) return value;
  char* end = nullptr;
  const int64_t number = std::strtoll(value.c_str(), &end, 16);
  return *end == '\0' ? std::to_string(number) : value;
}

}  // namespace

std::optional<std::string> parse_bytes(std::string_view text) {
  if (text.size() > 1 && text.front() == '\'' && text.back() == '\'')
    return std::string(text.substr(1, text.size() - 2));
  if (normalized(text).starts_with("0x")) text.remove_prefix(2);
  std::string bytes;
  for (const std::string_view group : split(text, ": -.")) {
    const auto part = parse_hex((group.size() % 2 == 0 ? "" : "0") + std::string(group));
    if (!part) return std::nullopt;
    bytes += text_of(*part);
  }
  return bytes;
}

std::string KeaOptions::space_of(const KeaJson& entry) const {
  const std::string space = entry.text_at("space");
  return space.empty() || space == "dhcp4" ? top_space(family_) : space;
}

void KeaOptions::define(const KeaJson& scope) {
  for (const KeaJson& entry : scope.items_at("option-def")) {
    note_others(entry, "name code type array record-types space encapsulate", notes_);
    notes_.attempt(entry.place, [&] {
      definitions_.push_back({space_of(entry), entry.at("name").text(),
                              static_cast<uint32_t>(entry.at("code").number()), format_of(entry),
                              entry.text_at("encapsulate")});
    });
  }
}

std::optional<KeaOptions::Definition> KeaOptions::find(const std::string& space,
                                                       const std::string& name,
                                                       std::optional<uint32_t> code) const {
  for (const Definition& each : definitions_ | std::views::reverse) {
    if (each.space == space && (code ? each.code == *code : each.name == name)) return each;
  }
  for (const auto& [its_space, its_name, its_code, type] : protocol_options) {
    if (its_space == space && (code ? its_code == *code : its_name == name))
      return Definition{space, std::string(its_name), its_code, OptionFormat::of(type)};
  }
  if (space == top_space(family_) && code.value_or(0) <= UINT16_MAX) {
    const config::StandardOption* standard =
        code ? config::find_option(family_, static_cast<uint16_t>(*code))
             : config::find_option(family_, name);
    if (standard != nullptr)
      return Definition{space, std::string(standard->name), standard->code,
                        OptionFormat::of(standard->type)};
  }
  if (!code) return std::nullopt;
  return Definition{space, name.empty() ? std::to_string(*code) : name, *code,
                    OptionFormat::of(hex)};
}

uint16_t KeaOptions::code_of(const std::string& name) const {
  const int64_t number = parse_decimal<int64_t>(name).value_or(0);
  if (number > 0 && number <= UINT16_MAX) return static_cast<uint16_t>(number);
  if (const auto option = find(top_space(family_), name, {}))
    return static_cast<uint16_t>(option->code);
  throw Unsupported("option " + in_quotes(name) + " is unknown here", "use its code");
}

Rule KeaOptions::container(const std::string& space, uint32_t code,
                           const std::string& inner) const {
  const bool v4 = family_ == Family::v4;
  const Framing framing = inner == "vendors" ? Framing{4, static_cast<uint8_t>(v4 ? 1 : 0)}
                          : v4               ? Framing{1, 1}
                                             : Framing{2, 2};
  return {.key = {Key::Kind::container, space, code}, .value = inner, .framing = framing};
}

Rules KeaOptions::containers() const {
  Rules rules{container("dhcp", 43, "vendor-encapsulated-options-space"),
              container("dhcp", 125, "vendors"), container("dhcp6", 17, "vendors")};
  for (const Definition& each : definitions_) {
    if (!each.encapsulates.empty())
      rules.push_back(container(each.space, each.code, each.encapsulates));
  }
  return rules;
}

std::string KeaOptions::encode(const KeaJson& entry, const Definition& option) const {
  const std::string data = entry.text_at("data");
  if (!entry.flag_at("csv-format", true) || option.format.fields.empty())
    return item_of(hex, data, option.name);
  std::vector<std::string> values = values_of(data);
  const std::vector<config::OptionType>& fields = option.format.fields;
  if (option.format.type() == text && values.size() > 1) {
    values.resize(1);
    notes_.add(entry.place, "the text is cut at its first comma, as Kea cuts it",
               "add the rest if it was meant to be sent");
  }
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = item_of(fields[i % fields.size()], values[i], option.name);
  return encode_items(family_, option.format, option.name, values);
}

void KeaOptions::read_option(const KeaJson& entry, Rules& into) const {
  const std::string space = space_of(entry);
  const std::string name = entry.text_at("name");
  const KeaJson* code = entry.find("code");
  const auto option =
      find(space, name,
           code != nullptr && code->number() != 0 ? std::optional<uint32_t>(code->number())
                                                  : std::nullopt);
  if (!option) {
    throw Unsupported(
        fmt::format("option {} is unknown here, and not carried over", in_quotes(name)),
        "set it by its code, with a type");
  }
  Rule rule{entry.place, {Key::Kind::option, space, option->code}};
  rule.type = option->format.type();
  rule.always = entry.flag_at("always-send");
  const bool v4 = family_ == Family::v4;
  const std::string data = entry.text_at("data");
  const bool names_vendor = option->code == (v4 ? 125 : 17) && entry.flag_at("csv-format", true);
  const bool is_container =
      (data.empty() && !option->encapsulates.empty()) ||
      (space == top_space(family_) && (names_vendor || (v4 && option->code == 43 && data.empty())));
  if (entry.flag_at("never-send")) return into.push_back(rule);
  if (is_container) {
    if (rule.always) into.push_back({entry.place, {Key::Kind::forced, space, option->code}, ""});
    return;
  }
  rule.value = encode(entry, *option);
  into.push_back(checked_option(family_, option->name, rule));
  const auto vendor =
      space.starts_with("vendor-") ? parse_decimal<int64_t>(space.substr(7)) : std::nullopt;
  if (vendor) into.push_back(container("vendors", static_cast<uint32_t>(*vendor), space));
}

void KeaOptions::read(const KeaJson& scope, Rules& into) const {
  for (const KeaJson& entry : scope.items_at("option-data")) {
    note_others(entry, "name code space data csv-format always-send never-send", notes_);
    notes_.attempt(entry.place, [&] {
      if (!entry.items_at("client-classes").empty())
        throw Unsupported("an option for certain classes is left out", "set it in their [[class]]");
      read_option(entry, into);
    });
  }
}

}  // namespace leasehold::importer::kea
