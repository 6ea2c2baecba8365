#pragma once

#include "control/formats/dhcpd/statements.h"
#include "tools/leasectl/import/option_values.h"
#include "tools/leasectl/import/tokens.h"

// dhcp-options(5): the standard options, and those that a file defines.

namespace leasehold::importer::dhcpd {

using formats::Block, formats::Statement;

struct Definition {
  std::string space;
  uint32_t code = 0;
  OptionFormat format;
  std::string encapsulates;  // a space

  Family family() const { return space == top_space(Family::v6) ? Family::v6 : Family::v4; }
  bool is_top() const { return space == top_space(family()); }
};

// All but find() throw Unsupported.
class DhcpdOptions {
 public:
  static bool is_definition(const Statement& statement);

  // `option space ...` or `option NAME code ...`.
  void define(const Statement& statement);
  const Definition* find(const std::string& name) const;
  const Definition& get(const std::string& name) const;

  // The rules that put each encapsulated space into its option.
  Rules containers() const;
  Rule container(SourceLocation place, const std::string& space, uint32_t code,
                 const std::string& inner) const;
  // The DHCPv4 option that a space travels in, or 0.
  uint32_t carrier_of(const std::string& space) const;

  // For `option NAME VALUE` in a file of `family`.
  Rules rules_of(Family family, const Statement& statement) const;

 private:
  mutable std::map<std::string, Definition> definitions_;  // gains the standard ones when asked
  std::map<std::string, Framing> framings_{{"vendor", {4, 1}}, {"vsio", {4, 0}}};
};

}  // namespace leasehold::importer::dhcpd
