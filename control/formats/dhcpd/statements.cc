#include "control/formats/dhcpd/statements.h"

#include <algorithm>

#include "control/formats/dhcpd/lexer.h"
#include "control/formats/dnsmasq/fields.h"

namespace leasehold::formats {
namespace {

class StatementParser {
 public:
  StatementParser(const SourceFile& file, SourceFiles& files)
      : file_(file), files_(files), text_(file.text) {}

  // `opening` is null at the top of a file.
  void read_block(Block& into, unsigned depth, const Statement* opening) {
    if (depth > max_nesting) fail(here(), "blocks nest more than 64 deep", "flatten them");
    while (!lexer_.at_end()) {
      if (lexer_.takes(';')) continue;
      if (!lexer_.takes('}')) {
        read_statement(into, depth);
      } else if (opening != nullptr) {
        return;
      } else {
        fail(here(), "this } closes no block", "remove it");
      }
    }
    if (opening != nullptr) fail(opening->place, "this block is never closed", "add its }");
  }

 private:
  SourceLocation here() const { return {file_.name, static_cast<unsigned>(text_.line())}; }

  // The braces of a record's definition open no block.
  static bool is_definition(const std::vector<Token>& words) {
    return words.size() > 4 && words[0].is("option") && words[2].is("code");
  }

  void read_statement(Block& into, unsigned depth) {
    Statement statement{here()};
    for (;;) {
      const bool has_braces = is_definition(statement.words);
      if (lexer_.at_end() || (lexer_.peek() == '}' && !has_braces))
        fail(statement.place, "the statement does not end", "add a semicolon");
      if (lexer_.takes(';')) break;
      if (!has_braces && lexer_.takes('{')) {
        if (statement.words.empty()) fail(here(), "this { follows no declaration", "remove it");
        statement.has_block = true;
        read_block(statement.block, depth + 1, &statement);
        break;
      }
      statement.words.push_back(read_token());
    }
    if (statement.keyword() != "include") return into.push_back(std::move(statement));
    if (statement.words.size() != 2 || statement.has_block)
      fail(statement.place, "include takes one file name", "quote it, and add a semicolon");
    const SourceFile file = files_.include(file_, statement.place.line, statement.words[1].text);
    StatementParser(file, files_).read_block(into, depth, nullptr);
  }

  Token read_token() {
    const SourceLocation start = here();
    try {
      if (lexer_.at_string()) return {lexer_.string(), true};
    } catch (const Malformed&) {
      fail(start, "a quote is not closed", "close it");
    }
    Token token{std::string(lexer_.bare_token())};
    if (std::ranges::any_of(token.text, [](uint8_t byte) { return byte >= 0x80; })) {
      fail(start, "a character outside quotes is not ASCII",
           "look for a curly quote or a no-break space, and type it again");
    }
    return token;
  }

  const SourceFile& file_;
  SourceFiles& files_;
  TextCursor text_;
  DhcpdLexer lexer_{text_, DhcpdLexer::Author::person};
};

}  // namespace

Block parse_dhcpd_conf(const SourceFile& file, SourceFiles& files) {
  Block block;
  StatementParser(file, files).read_block(block, 0, nullptr);
  return block;
}

std::optional<std::string> data_of(const Token& token) {
  if (token.is_quoted) return token.text;
  const auto bytes = dnsmasq::parse_colon_hex(token.text + ":0");
  return bytes ? std::optional(std::string(bytes->begin(), bytes->end() - 1)) : std::nullopt;
}

std::optional<int64_t> number_of(const Token& token) {
  if (token.is_quoted || token.text.empty() || token.text.size() > 18) return std::nullopt;
  char* end = nullptr;
  const int64_t number = std::strtoll(token.text.c_str(), &end, 0);
  return *end == '\0' ? std::optional(number) : std::nullopt;
}

}  // namespace leasehold::formats
