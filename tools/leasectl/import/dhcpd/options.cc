#include "tools/leasectl/import/dhcpd/options.h"

#include <fmt/core.h>

#include <algorithm>

#include "control/config/values.h"

namespace leasehold::importer::dhcpd {
namespace {

using enum config::OptionType;

// Those that the configuration has no name for.
constexpr std::tuple<std::string_view, uint16_t, config::OptionType> protocol_options[] = {
    {"dhcp.dhcp-lease-time", 51, u32},
    {"dhcp.dhcp-server-identifier", 54, ip},
    {"dhcp.dhcp-parameter-request-list", 55, u8s},
    {"dhcp.dhcp-max-message-size", 57, u16},
    {"dhcp.dhcp-renewal-time", 58, u32},
    {"dhcp.dhcp-rebinding-time", 59, u32},
    {"dhcp.dhcp-client-identifier", 61, hex},
    {"agent.circuit-id", 1, hex},
    {"agent.remote-id", 2, hex},
    {"dhcp6.client-id", 1, hex},
    {"dhcp6.server-id", 2, hex},
    {"dhcp6.oro", 6, u16s},
    {"dhcp6.preference", 7, u8},
    {"dhcp6.rapid-commit", 14, hex},
    {"dhcp6.user-class", 15, hex},
    {"dhcp6.interface-id", 18, hex},
};

std::string qualified(const std::string& name) {
  return name.find('.') == name.npos ? "dhcp." + normalized(name) : normalized(name);
}

std::string space_of(const std::string& name) { return name.substr(0, name.find('.')); }

std::optional<Definition> standard_definition(const std::string& name) {
  Definition definition{space_of(name)};
  const std::string bare = name.substr(definition.space.size() + 1);
  const auto as = [&](uint32_t code, config::OptionType type) {
    return Definition{definition.space, code, OptionFormat::of(type)};
  };
  for (const auto& [each, code, type] : protocol_options) {
    if (each == name) return as(code, type);
  }
  if (!definition.is_top()) return std::nullopt;
  if (const auto* option = config::find_option(definition.family(), bare))
    return as(option->code, option->type);
  if (!is_among(bare, "unknown-* option-*")) return std::nullopt;
  const int64_t code = parse_decimal<int64_t>(bare.substr(bare.find('-') + 1)).value_or(0);
  return code > 0 && code <= UINT16_MAX ? std::optional(as(code, hex)) : std::nullopt;
}

config::OptionType read_field(TokenCursor& cursor) {
  if (cursor.take("boolean")) return boolean;
  if (cursor.take("ip-address") || cursor.take("ip6-address")) return ip;
  if (cursor.take("text")) return text;
  if (cursor.take("string")) return hex;
  if (cursor.take("domain-name")) return domain;
  if (cursor.take("domain-list")) return cursor.take("compressed") ? compressed_domains : domains;
  const bool is_signed = cursor.take("signed") || !cursor.take("unsigned");
  cursor.expect("integer");
  if (cursor.take("8")) return u8;
  if (cursor.take("16")) return u16;
  cursor.expect("32");
  return is_signed ? i32 : u32;
}

OptionFormat read_format(TokenCursor& cursor) {
  const bool is_array = cursor.take("array") && cursor.take("of");
  OptionFormat format{.is_array = is_array};
  const bool is_record = cursor.take("{");
  do {
    format.fields.push_back(read_field(cursor));
  } while (is_record && cursor.take(","));
  if (is_record) cursor.expect("}");
  if (!cursor.at_end()) cursor.refuse();
  return format;
}

Framing read_framing(TokenCursor& cursor) {
  Framing framing;
  while (!cursor.at_end()) {
    const std::string what = normalized(cursor.next().text);
    cursor.next();  // "width" or "size"
    const int64_t size = formats::number_of(cursor.next()).value_or(-1);
    if (what == "hash") continue;
    if (size < 0 || size > 4) cursor.refuse();
    (what == "code" ? framing.code : framing.length) = static_cast<uint8_t>(size);
  }
  return framing;
}

std::string encode(Family family, const OptionFormat& format, const std::string& name,
                   std::span<const Token> words) {
  std::vector<std::string> items;
  for (const Token& word : words) {
    if (word.is(",")) continue;
    const config::OptionType type = format.fields[items.size() % format.fields.size()];
    const auto number = is_among(name_of(type), "u* i32") ? formats::number_of(word) : std::nullopt;
    const auto data = formats::data_of(word);
    if (type != text && type != hex) {
      items.push_back(number ? std::to_string(*number) : word.text);
    } else if (data) {
      items.push_back(*data);
    } else {
      return encode_items(family, format, name, {});
    }
  }
  // dhcpd knows some options only as bytes that Leasehold has a type for.
  const bool is_raw = words.size() == 1 && !words[0].is_quoted && formats::data_of(words[0]) &&
                      is_among(name_of(format.type()), "texts routes ntp-servers");
  return is_raw ? formats::data_of(words[0]).value_or("")
                : encode_items(family, format, name, items);
}

// `option dhcp-parameter-request-list = concat(option dhcp-parameter-request-list, d2)` is how
// dhcpd is made to send an option unasked.
Rules forcing_rules(SourceLocation place, const Definition& list, TokenCursor cursor) {
  const size_t width = list.family() == Family::v4 ? 1 : 2;
  const bool is_concat = cursor.take("=") && cursor.take("concat") && cursor.take("(");
  Rules rules;
  while (!cursor.at_end()) {
    if (cursor.take(",") || cursor.take(")")) continue;
    if (cursor.take("option")) {
      cursor.next();
      continue;
    }
    std::string digits = cursor.next().text;
    if (is_concat && digits.size() == 4) digits.insert(2, ":");
    const auto force = [&](uint32_t code) {
      rules.push_back({place, {Key::Kind::forced, list.space, code}, ""});
    };
    const auto number = is_concat ? std::nullopt : formats::number_of({digits});
    const std::string bytes = number ? "" : formats::data_of({digits}).value_or("");
    if (number) force(static_cast<uint32_t>(*number));
    if (!number && (bytes.empty() || bytes.size() % width != 0)) cursor.refuse();
    for (size_t at = 0; at < bytes.size(); at += width)
      force(width == 1 ? bytes_of(bytes)[at] : load_be16(&bytes_of(bytes)[at]));
  }
  return rules;
}

}  // namespace

bool DhcpdOptions::is_definition(const Statement& statement) {
  return statement.keyword() == "option" && statement.words.size() > 2 &&
         (statement.words[1].is("space") || statement.words[2].is("code"));
}

void DhcpdOptions::define(const Statement& statement) {
  TokenCursor cursor(statement.arguments());
  if (cursor.take("space")) {
    const std::string name = normalized(cursor.next().text);
    framings_[name] = read_framing(cursor);
    return;
  }
  const std::string name = qualified(cursor.next().text);
  cursor.expect("code");
  const int64_t code = formats::number_of(cursor.next()).value_or(-1);
  cursor.expect("=");
  if (code < 0 || code > UINT32_MAX) throw Unsupported("the option has no valid code", "give one");
  Definition definition{space_of(name), static_cast<uint32_t>(code), OptionFormat::of(hex)};
  if (cursor.take("encapsulate")) {
    definition.encapsulates = normalized(cursor.next().text);
  } else {
    definition.format = read_format(cursor);
  }
  definitions_[name] = std::move(definition);
}

const Definition* DhcpdOptions::find(const std::string& name) const {
  const std::string key = qualified(name);
  if (definitions_.contains(key)) return &definitions_.at(key);
  const auto standard = standard_definition(key);
  return standard ? &(definitions_[key] = *standard) : nullptr;
}

const Definition& DhcpdOptions::get(const std::string& name) const {
  if (const Definition* definition = find(name)) return *definition;
  throw Unsupported(fmt::format("option {} is unknown here, and not carried over", in_quotes(name)),
                    "set it by its code, with a type");
}

Rule DhcpdOptions::container(SourceLocation place, const std::string& space, uint32_t code,
                             const std::string& inner) const {
  return {.place = place,
          .key = {Key::Kind::container, space, code},
          .value = inner,
          .framing = framings_.contains(inner) ? framings_.at(inner) : Framing()};
}

Rules DhcpdOptions::containers() const {
  Rules rules{container({}, "dhcp", 125, "vendor"), container({}, "dhcp6", 17, "vsio")};
  for (const auto& [name, each] : definitions_) {
    if (!each.encapsulates.empty())
      rules.push_back(container({}, each.space, each.code, each.encapsulates));
  }
  return rules;
}

uint32_t DhcpdOptions::carrier_of(const std::string& space) const {
  for (const auto& [name, each] : definitions_) {
    if (each.encapsulates == space && each.space == "dhcp") return each.code;
  }
  return 0;
}

Rules DhcpdOptions::rules_of(Family family, const Statement& statement) const {
  TokenCursor cursor(statement.arguments());
  const std::string name = cursor.next().text;
  const Definition& option = get(name);
  const SourceLocation place = statement.place;
  if (option.is_top() && option.family() != family) {
    throw Unsupported(fmt::format("option {} is for {}, so dhcpd does not send it here",
                                  in_quotes(name), name_of(option.family())),
                      "nothing is lost");
  }
  const bool v4 = family == Family::v4;
  if (option.is_top() && option.code == (v4 ? 55 : 6)) return forcing_rules(place, option, cursor);
  if (option.is_top() && !v4 && option.code == 14)
    return {{place, keys::setting("rapid-commit"), "true"}};
  const OptionFormat format = cursor.take("=") ? OptionFormat::of(hex) : option.format;
  const Rule rule{place,
                  {Key::Kind::option, option.space, option.code},
                  encode(family, format, name, cursor.rest()),
                  option.format.type()};
  return {checked_option(family, name, rule)};
}

}  // namespace leasehold::importer::dhcpd
