#pragma once

#include "control/formats/source_files.h"
#include "control/formats/token.h"

// The grammar of dhcpd.conf(5): words, then a semicolon or a block.

namespace leasehold::formats {

struct Statement {
  SourceLocation place;
  std::vector<Token> words;  // at least one
  bool has_block = false;
  std::vector<Statement> block;

  std::string keyword() const {
    return words.front().is_quoted ? "" : normalized(words.front().text);
  }
  std::span<const Token> arguments() const { return std::span(words).subspan(1); }
};

using Block = std::vector<Statement>;

// With the statements of included files in the place of `include`. Throws Error.
Block parse_dhcpd_conf(const SourceFile& file, SourceFiles& files);

// A string, or hex bytes between colons.
std::optional<std::string> data_of(const Token& token);
// Decimal, octal after 0, or hex after 0x.
std::optional<int64_t> number_of(const Token& token);

}  // namespace leasehold::formats
