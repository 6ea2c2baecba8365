#include "tools/leasectl/import/option_values.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "control/config/options.h"
#include "control/config/values.h"
#include "tools/leasectl/import/draft.h"

namespace leasehold::importer {
namespace {

using enum config::OptionType;

constexpr std::pair<config::OptionType, config::OptionType> plurals[] = {
    {ip, ips}, {u8, u8s}, {u16, u16s}, {u32, u32s}, {i32, i32s}, {domain, domains}};

// The configuration has no signed types of one and two bytes.
std::string as_unsigned(config::OptionType type, const std::string& item) {
  const int64_t number = parse_decimal<int64_t>(item).value_or(0);
  if (number >= 0 || (type != u8 && type != u16)) return item;
  return std::to_string(number + (type == u8 ? 0x100 : 0x10000));
}

std::optional<std::string> encode_field(Family family, config::OptionType type,
                                        const std::string& item) {
  if (type == text || type == hex) return item;
  if (type == boolean && is_among(normalized(item), "on 1")) return std::string(1, 1);
  if (type == boolean && is_among(normalized(item), "off 0")) return std::string(1, 0);
  return try_encode(family, type, {as_unsigned(type, item)});
}

std::optional<std::string> encode_fields(Family family, const OptionFormat& format,
                                         const std::vector<std::string>& items) {
  const size_t width = format.fields.size();
  if (width == 1 && is_list(format.fields[0])) return try_encode(family, format.fields[0], items);
  if (width == 0 || items.empty())
    return items.empty() && width == 0 ? std::optional("") : std::nullopt;
  if (format.is_array ? items.size() % width != 0 : items.size() != width) return std::nullopt;
  std::string bytes;
  for (size_t i = 0; i < items.size(); ++i) {
    const auto field = encode_field(family, format.fields[i % width], items[i]);
    if (!field) return std::nullopt;
    bytes += *field;
  }
  return bytes;
}

// iPXE's sub-options for a private key and for passwords, and whatever is named like one.
bool is_secret(std::string_view name, const Key& key) {
  const std::string lower = normalized(name);
  const auto has = [&](std::string_view part) { return lower.find(part) != std::string::npos; };
  return std::ranges::any_of(split("passw secret privkey", " "), has) ||
         (key.name == "175" && (key.code == 92 || key.code == 191 || key.code == 193));
}

}  // namespace

bool is_list(config::OptionType type) {
  return is_among(name_of(type),
                  "ips u8s u16s u32s i32s texts domains compressed-domains routes ntp-servers");
}

OptionFormat OptionFormat::of(config::OptionType type) {
  if (type == suboptions || type == vendor) return {{hex}};
  for (const auto& [one, many] : plurals) {
    if (type == many) return {{one}, true};
  }
  return {{type}};
}

config::OptionType OptionFormat::type() const {
  if (fields.size() != 1) return hex;
  for (const auto& [one, many] : plurals) {
    if (is_array && fields[0] == one) return many;
  }
  return fields[0];
}

std::optional<std::string> try_encode(Family family, config::OptionType type,
                                      const std::vector<std::string>& items) {
  config::Node list{.kind = config::Node::Kind::list};
  for (const std::string& item : items)
    list.children.push_back({.kind = config::Node::Kind::text, .text = item});
  config::Diagnostics diagnostics;
  try {
    const config::Node& value = items.size() == 1 ? list.children.front() : list;
    return std::string(text_of(config::encode_option(family, type, value, diagnostics)));
  } catch (const config::ConfigError&) {
    return std::nullopt;
  }
}

std::string encode_items(Family family, const OptionFormat& format, std::string_view name,
                         const std::vector<std::string>& items) {
  if (auto bytes = encode_fields(family, format, items)) return std::move(*bytes);
  const bool is_addresses = std::ranges::count(format.fields, ip) != 0;
  throw Unsupported(
      fmt::format("option {} is not carried over: its value is no constant of its type",
                  in_quotes(name)),
      is_addresses ? "write addresses in place of names" : "set it in an options table");
}

Rule checked_option(Family family, std::string_view name, Rule rule) {
  if (is_secret(name, rule.key)) {
    throw Unsupported(
        fmt::format("option {} holds a secret, and is not carried over", in_quotes(name)),
        "add it to the options table yourself");
  }
  if (rule.key.name != top_space(family)) return rule;
  const uint32_t code = rule.key.code;
  const bool has_four_bytes = family == Family::v4 && rule.value && rule.value->size() == 4;
  const uint32_t number = has_four_bytes ? load_be32(bytes_of(*rule.value).data()) : 0;
  if (code == 51 && number != 0) {
    rule.key = keys::lease_time;
    rule.value = std::to_string(number);
  } else if (code == 54 && number != 0) {
    rule.key = keys::setting("server-id");
    rule.value = toml_string(to_string(Address::v4(number)));
  } else if (code == 0 || code > (family == Family::v4 ? 254 : UINT16_MAX)) {
    throw Unsupported(fmt::format("{} is no option's code", code), "correct it");
  } else if (const auto remedy =
                 config::remedy_for_owned_option(family, static_cast<uint16_t>(code))) {
    throw Unsupported(fmt::format("option {} is filled in by Leasehold itself", in_quotes(name)),
                      std::string(*remedy));
  }
  rule.always &= rule.key.kind == Key::Kind::option;
  return rule;
}

Rule time_rule(SourceLocation place, const Key& key, int64_t seconds) {
  if (seconds == 0) throw Unsupported("a time of 0 is not carried over", "set lease-time");
  return {place, key, std::to_string(seconds < 0 || seconds > infinite ? infinite : seconds)};
}

}  // namespace leasehold::importer
