#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "dataplane/snapshot/placeholder.h"
#include "tools/leasectl/import/draft.h"
#include "tools/leasectl/import/option_values.h"

namespace leasehold::importer {
namespace {

// Nothing unless the configuration would read it back as the same bytes.
std::optional<std::string> value_as(config::OptionType type, const DraftOption& option) {
  using enum config::OptionType;
  if (type == hex || type == suboptions || type == vendor)
    return toml_string(to_hex(bytes_of(option.bytes)));
  if (type == text && count_placeholders(option.bytes) != 0) return std::nullopt;
  auto items = config::decode_option(option.family, type, bytes_of(option.bytes));
  if (!items || !std::ranges::all_of(*items, is_plain_text)) return std::nullopt;
  const std::optional<std::string> again = try_encode(option.family, type, *items);
  // Servers differ in how far they compress names, and clients read them all alike.
  if (!again || (*again != option.bytes && type != compressed_domains)) return std::nullopt;
  if (!is_among(name_of(type), "u8* u16* u32* i32* bool"))
    std::ranges::transform(*items, items->begin(), toml_string);
  return is_list(type) ? toml_list(*items) : items->front();
}

struct Spelling {
  std::string value;
  bool is_typed = false;
};

Spelling spelling_of(const DraftOption& option, const config::StandardOption* standard) {
  const std::string always = option.always ? ", always = true" : "";
  if (const auto value = standard != nullptr ? value_as(standard->type, option) : std::nullopt)
    return {option.always ? fmt::format("{{ value = {}{} }}", *value, always) : *value};
  config::OptionType type = option.type;
  if (type == config::OptionType::hex && option.bytes.size() > 3) type = config::OptionType::text;
  if (!value_as(type, option)) type = config::OptionType::hex;
  return {fmt::format("{{ type = \"{}\", value = {}{} }}", name_of(type),
                      value_as(type, option).value_or(""), always),
          true};
}

class TomlWriter {
 public:
  explicit TomlWriter(const Draft& draft) : draft_(draft) {}

  std::string write() && {
    if (!draft_.server.empty()) add("[server]", draft_.server);
    for (const std::string& name : draft_.interfaces) add_port(toml_string(name));
    if (draft_.interfaces.empty())
      add_port(toml_string(placeholder_interface) + "  # A placeholder: name the interface.");
    if (!draft_.options.empty()) add("[options]", {draft_.options.entries});
    for (const DraftOption& option : draft_.options.options) add_option("", option, true);
    if (!draft_.dnsmasq.empty()) add("[dnsmasq]", draft_.dnsmasq);
    for (const DraftSubnet& subnet : draft_.subnets) {
      add("[[subnet]]", subnet.table);
      for (const TomlTable& pool : subnet.pools) add("[[subnet.pool]]", pool);
    }
    for (const auto& [name, profile] : draft_.profiles) add("[boot." + name + "]", profile);
    for (const TomlTable& each : draft_.classes) add("[[class]]", each, true);
    for (const TomlTable& host : draft_.hosts) add("[[host]]", host, true);
    for (const TomlTable& consumer : draft_.consumers) add("[[notify]]", consumer);
    return std::move(text_);
  }

 private:
  void add_port(const std::string& interface) { add("[[port]]", {{{"interface", interface}}}); }

  void add(const std::string& header, const TomlTable& table, bool has_both_families = false) {
    text_ += fmt::format("\n{}\n", header);
    for (const auto& [key, value] : table.entries) text_ += fmt::format("{} = {}\n", key, value);
    for (const DraftOption& option : table.options)
      add_option("options.", option, has_both_families);
  }

  void add_option(std::string_view table, const DraftOption& option, bool has_both_families) {
    const config::StandardOption* standard = config::find_option(option.family, option.code);
    const Spelling spelling = spelling_of(option, standard);
    const std::string name =
        standard != nullptr ? std::string(standard->name) : std::to_string(option.code);
    const bool is_ambiguous = config::find_option(Family::v6, name) != nullptr &&
                              (draft_.has_ipv6 || spelling.is_typed ||
                               !is_among(name, "dns-servers ntp-servers domain-search"));
    const std::string_view family = option.family == Family::v6 ? "v6." : is_ambiguous ? "v4." : "";
    text_ +=
        fmt::format("{}{}{} = {}\n", table, has_both_families ? family : "", name, spelling.value);
  }

  const Draft& draft_;
  std::string text_;
};

}  // namespace

std::string to_toml(const Draft& draft) { return TomlWriter(draft).write(); }

}  // namespace leasehold::importer
