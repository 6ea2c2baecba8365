#pragma once

#include "tools/leasectl/import/dhcpd/options.h"

// The statements that set something in whichever scope they stand, and the branches around them.

namespace leasehold::importer::dhcpd {

class Parameters {
 public:
  Parameters(Family family, const DhcpdOptions& options, Notes& notes)
      : family_(family), options_(options), notes_(notes) {}

  // Reads the first statement, with its elsif and else, and takes them off `statements`.
  void read(std::span<const Statement>& statements, const MatchCondition& when, Rules& into);
  // Notes a condition that has no counterpart, and returns an unknown one for it.
  MatchCondition condition_of(SourceLocation place, std::span<const Token> words);

 private:
  void read_branches(std::span<const Statement>& statements, const MatchCondition& when,
                     Rules& into);
  Rules rules_of(const Statement& statement) const;

  Family family_;
  const DhcpdOptions& options_;
  Notes& notes_;
};

// "on" or "true". Throws Error if it is no flag.
bool flag_of(const Statement& statement);
// The words after the first, with dashes for spaces: "unknown clients" is "unknown-clients".
std::string phrase_of(const Statement& statement);

}  // namespace leasehold::importer::dhcpd
