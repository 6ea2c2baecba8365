#pragma once

#include <map>

#include "control/config/node.h"
#include "control/config/toml_sections.h"
#include "control/explain/explanation.h"

namespace leasehold::explain {

// Finds settings in the text of a configuration, which must outlive it. A snapshot knows only the
// lines of tables, and not which of them an option was inherited from.
class SettingLines {
 public:
  explicit SettingLines(std::string_view text);

  // With the line of its key in place of its table's.
  Setting locate(const Setting& setting);

 private:
  std::optional<Setting> locate_option(const Setting& setting);
  const config::Node& element_around(unsigned line);

  std::string_view text_;
  std::vector<config::TomlSection> sections_;
  config::Node outermost_;                     // all that may hold the top-level options
  std::map<unsigned, config::Node> elements_;  // by their first line
};

}  // namespace leasehold::explain
