#pragma once

#include "tools/import/files.h"
#include "tools/import/tokens.h"

// The grammar of dhcpd.conf(5): words, then a semicolon or a block.

namespace leasehold::importer::dhcpd {

struct Statement {
  Place place;
  std::vector<Token> words;  // at least one
  bool has_block = false;
  std::vector<Statement> block;

  std::string keyword() const { return words.front().is_quoted ? "" : folded(words.front().text); }
  std::span<const Token> arguments() const { return std::span(words).subspan(1); }
};

using Block = std::vector<Statement>;

// With the statements of included files in the place of `include`. Throws Error.
Block parse(const File& file, Files& files);

// A string, or hex bytes between colons.
std::optional<std::string> data_of(const Token& token);
// Decimal, octal after 0, or hex after 0x.
std::optional<int64_t> number_of(const Token& token);

}  // namespace leasehold::importer::dhcpd
