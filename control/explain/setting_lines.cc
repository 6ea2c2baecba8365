#include "control/explain/setting_lines.h"

#include "base/text.h"
#include "control/config/option_table.h"
#include "control/config/toml_document.h"

namespace leasehold::explain {
namespace {

using config::Node;
using config::TomlSection;

Node parsed_sections(std::span<const TomlSection> sections) {
  config::Diagnostics of_checked_text;
  return config::parse_toml(sections, of_checked_text).root;
}

// A bare code is IPv4's, unless the table is for one family alone.
bool sets_option(const Node& entry, const Setting::OptionKey& option, bool is_of_its_family) {
  if (const config::StandardOption* standard = config::find_option(option.family, entry.key))
    return standard->code == option.code;
  return (is_of_its_family || option.family == Family::v4) &&
         parse_decimal<uint16_t>(entry.key) == option.code;
}

// 0 if the owner does not set it.
unsigned line_of_option(const Node* owner, const Setting::OptionKey& option, bool has_one_family) {
  const Node* options = owner != nullptr ? owner->find("options") : nullptr;
  if (options == nullptr) return 0;
  for (const Node* table : {options->find(option.family == Family::v4 ? "v4" : "v6"), options}) {
    if (table == nullptr) continue;
    for (const Node& entry : table->children) {
      if (sets_option(entry, option, has_one_family || table != options)) return entry.line;
    }
  }
  return 0;
}

// The table that begins at the line and has options.
const Node* owner_at(const Node& parent, unsigned line) {
  for (const Node& node : parent.children) {
    if (node.line == line && node.find("options") != nullptr) return &node;
    if (const Node* inner = owner_at(node, line)) return inner;
  }
  return nullptr;
}

}  // namespace

SettingLines::SettingLines(std::string_view text)
    : text_(text), sections_(config::split_toml(without_byte_order_mark(text))) {
  std::vector<TomlSection> outermost;
  std::ranges::copy_if(sections_, std::back_inserter(outermost), [](const TomlSection& section) {
    return section.root.empty() || section.root == "options" || section.root == "server";
  });
  outermost_ = parsed_sections(outermost);
}

Setting SettingLines::locate(const Setting& setting) {
  if (!setting.file.empty() || setting.line == 0) return setting;
  if (std::optional<Setting> of_option = locate_option(setting)) return std::move(*of_option);
  const std::string last_key = setting.key.substr(setting.key.rfind('.') + 1);
  return {setting.key, config::line_of_key(text_, setting.line, last_key)};
}

std::optional<Setting> SettingLines::locate_option(const Setting& setting) {
  if (!setting.option) return std::nullopt;
  const Setting::OptionKey& option = *setting.option;
  const bool is_of_subnet = setting.key.starts_with("subnet.");
  const auto line_in = [&](unsigned table) {
    return line_of_option(owner_at(element_around(table), table), option, is_of_subnet);
  };
  if (!is_of_subnet) {
    const unsigned line = line_in(setting.line);
    return line != 0 ? std::optional(Setting{setting.key, line}) : std::nullopt;
  }
  for (const Setting& level :
       {Setting{"subnet.pool.options", option.pool_line != 0 ? line_in(option.pool_line) : 0},
        Setting{"subnet.options", line_in(setting.line)},
        Setting{"options", line_of_option(&outermost_, option, false)},
        Setting{"server.options", line_of_option(outermost_.find("server"), option, false)}}) {
    if (level.line != 0) return level;
  }
  return std::nullopt;
}

// A [[subnet]], [[host]] or [[class]] with its nested tables, which other tables may lie between.
const Node& SettingLines::element_around(unsigned line) {
  auto first = std::ranges::upper_bound(sections_, line, {}, &TomlSection::line) - 1;
  const std::string_view root = first->root;
  while (first != sections_.begin() && !(first->starts_element && first->root == root)) --first;
  const auto [element, is_new] = elements_.try_emplace(first->line);
  if (!is_new) return element->second;
  std::vector<TomlSection> own{*first};
  for (const TomlSection& later : std::span(first + 1, sections_.end())) {
    if (later.root != root) continue;
    if (later.starts_element) break;
    own.push_back(later);
  }
  return element->second = parsed_sections(own);
}

}  // namespace leasehold::explain
