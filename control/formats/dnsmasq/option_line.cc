#include "control/formats/dnsmasq/option_line.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "control/config/options.h"
#include "control/formats/dnsmasq/fields.h"
#include "dataplane/snapshot/tagged_options.h"
#include "dataplane/wire/dhcp4.h"
#include "dataplane/wire/dhcp6.h"

namespace leasehold::formats::dnsmasq {
namespace {

using Fields = std::span<const LineField>;

std::string_view without_brackets(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
}

std::string joined(Fields fields) {
  std::string text;
  for (const LineField& field : fields) text += (&field == fields.data() ? "" : ",") + field.text;
  return text;
}

// A number takes as few bytes as it needs, unless it ends with b, s or i.
std::optional<Buffer> parse_number(std::string_view text) {
  constexpr std::string_view sizes = "bs i";
  const size_t suffix = text.empty() || text.back() == ' ' ? text.npos : sizes.find(text.back());
  const auto number =
      parse_decimal<int64_t>(suffix == text.npos ? text : text.substr(0, text.size() - 1));
  if (!number || *number < INT32_MIN || *number > UINT32_MAX) return std::nullopt;
  const auto bits = static_cast<uint32_t>(*number);
  const size_t least = bits > UINT16_MAX ? 4 : (bits > UINT8_MAX ? 2 : 1);
  Buffer bytes(4);
  store_be32(bytes.data(), bits);
  bytes.erase(bytes.begin(),
              bytes.end() - static_cast<ptrdiff_t>(suffix == text.npos ? least : suffix + 1));
  return bytes;
}

class OptionLineParser {
 public:
  explicit OptionLineParser(unsigned number) : number_(number) {}

  OptionLine read(Fields fields) && {
    while (!fields.empty() && take_tag(fields.front().text)) fields = fields.subspan(1);
    if (fields.empty())
      fail("the line names no option", "write it like tag:NAME,option:router,10.0.0.1");
    key_ = fields.front().text;
    const Fields value = fields.subspan(1);
    take_code(value);
    line_.option.withheld = value.empty() || (joined(value).empty() && !value.front().is_quoted);
    if (!line_.option.withheld) line_.option.value = encode(value);
    return std::move(line_);
  }

 private:
  [[noreturn]] void fail(const std::string& cause, const std::string& remedy) const {
    throw config::ConfigError(number_, cause, remedy);
  }

  bool take_tag(std::string_view field) {
    auto tag = after_prefix(field, "tag:");
    if (!tag) tag = after_prefix(field, "net:");
    if (!tag) return false;
    const bool is_negated = tag->starts_with('!');
    tag->remove_prefix(is_negated ? 1 : 0);
    if (tag->empty() || tag->find_first_of(" \t") != tag->npos)
      fail(in_quotes(*tag) + " is not a tag", "give one word, and a comma before the next field");
    (is_negated ? line_.lacks : line_.needs).emplace_back(*tag);
    return true;
  }

  void take_code(Fields value) {
    const auto name6 = after_prefix(key_, "option6:");
    const auto name = name6 ? name6 : after_prefix(key_, "option:");
    const auto number = parse_decimal<int64_t>(name.value_or(key_));
    if (!name && !number) refuse_key();
    // Ironic writes DHCPv6's boot URL as a bare 59, which over IPv4 is a time.
    const bool is_boot_url =
        !name && number == option6::boot_url && joined(value).find("://") != key_.npos;
    line_.family = name6 || is_boot_url ? Family::v6 : Family::v4;
    line_.option.code = number ? code_numbered(*number) : code_named(name.value_or(""));
    if (const auto remedy = config::remedy_for_owned_option(line_.family, line_.option.code))
      fail(fmt::format("option {} is filled in by the server itself", in_quotes(key_)),
           std::string(*remedy));
  }

  [[noreturn]] void refuse_key() const {
    if (after_prefix(key_, "encap:") || after_prefix(key_, "vi-encap:") ||
        after_prefix(key_, "vendor:"))
      fail(in_quotes(key_) + " builds an option from several lines",
           "give the whole option in hex");
    fail(in_quotes(key_) + " is no tag and no option",
         "write tag:NAME, a number, option:NAME or option6:NAME");
  }

  uint16_t code_numbered(int64_t number) const {
    const int64_t most = line_.family == Family::v4 ? UINT8_MAX : UINT16_MAX;
    if (number < 1 || number > most)
      fail(in_quotes(key_) + " is not an option code", fmt::format("use 1 to {}", most));
    return static_cast<uint16_t>(number);
  }

  uint16_t code_named(std::string_view name) const {
    if (line_.family == Family::v4 && normalized(name) == "server-ip-address")
      return TaggedRule::next_server;
    if (line_.family == Family::v4 && (normalized(name) == "t1" || normalized(name) == "t2"))
      return name.back() == '1' ? option4::renewal_time : option4::rebinding_time;
    const config::StandardOption* standard = config::find_option(line_.family, name);
    if (standard == nullptr) fail("unknown option " + in_quotes(key_), "use its number");
    return standard->code;
  }

  std::optional<config::OptionType> standard_type() const {
    if (line_.family == Family::v4 && line_.option.code == TaggedRule::next_server)
      return config::OptionType::ip;
    const config::StandardOption* standard = config::find_option(line_.family, line_.option.code);
    return standard != nullptr ? std::optional(standard->type) : std::nullopt;
  }

  Buffer encode(Fields value) const {
    using enum config::OptionType;
    const config::OptionType type = standard_type().value_or(hex);
    const auto raw =
        value.size() == 1 && !value[0].is_quoted ? parse_colon_hex(value[0].text) : std::nullopt;
    if (raw && type != text && !Address::parse(value[0].text)) return *raw;
    switch (type) {
      case hex:
      case suboptions:
      case vendor: return guess(value);
      case text: return as_bytes(joined(value));
      case u8:
      case u16:
      case u32:
      case i32: return encode_number(type, value);
      case boolean: return encode_as(u8, value);
      case routes: return encode_routes(value);
      default: return encode_as(type, value);
    }
  }

  // dnsmasq goes by the look of a value whose type it does not know.
  Buffer guess(Fields value) const {
    const auto is_address = [&](const LineField& field) {
      const auto address = Address::parse(without_brackets(field.text));
      return !field.is_quoted && address && address->family() == line_.family;
    };
    if (std::ranges::all_of(value, is_address)) return encode_as(config::OptionType::ips, value);
    if (value.size() > 1 && value[0].text.find('/') != key_.npos && Prefix::parse(value[0].text))
      return encode_routes(value);
    if (value.size() == 1 && !value[0].is_quoted) {
      if (const auto bytes = parse_colon_hex(value[0].text)) return *bytes;
      if (const auto bytes = parse_number(value[0].text)) return *bytes;
    }
    return as_bytes(joined(value));
  }

  // The type gives the size, so a b, s or i behind the number adds nothing. "30s" is 30 either way.
  Buffer encode_number(config::OptionType type, Fields value) const {
    if (value.size() != 1 || !parse_number(value[0].text)) return encode_as(type, value);
    const std::string& text = value[0].text;
    return encode_as(type, std::array{LineField{text.substr(0, text.find_first_of("bsi"))}});
  }

  Buffer encode_routes(Fields value) const {
    if (value.size() % 2 != 0)
      fail("a route lacks its router", "write pairs like 10.1.0.0/16,10.0.0.1");
    std::vector<LineField> routes;
    for (size_t i = 0; i < value.size(); i += 2)
      routes.push_back({value[i].text + " via " + value[i + 1].text});
    return encode_as(config::OptionType::routes, routes);
  }

  Buffer encode_as(config::OptionType type, Fields value) const {
    config::Node list{config::Node::Kind::list, number_, key_};
    for (const LineField& field : value) {
      const std::string_view item = without_brackets(field.text);
      if (item == "0.0.0.0" || item == "::")
        fail(in_quotes(field.text) + " stands for dnsmasq's own address", "write that address");
      if (!item.empty())
        list.children.push_back({config::Node::Kind::text, number_, key_, std::string(item)});
    }
    config::Diagnostics unused;
    return config::encode_option(line_.family, type,
                                 list.children.size() == 1 ? list.children.front() : list, unused);
  }

  static Buffer as_bytes(const std::string& text) { return {text.begin(), text.end()}; }

  unsigned number_;
  std::string key_;
  OptionLine line_;
};

}  // namespace

OptionLine parse_option_line(std::string_view line, unsigned number) {
  return OptionLineParser(number).read(fields_of(line, number));
}

}  // namespace leasehold::formats::dnsmasq
