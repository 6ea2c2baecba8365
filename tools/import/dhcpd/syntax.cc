#include "tools/import/dhcpd/syntax.h"

#include <algorithm>
#include <charconv>

#include "control/dnsmasq/fields.h"

namespace leasehold::importer::dhcpd {
namespace {

constexpr std::string_view punctuation = "{};,()=!~";
constexpr std::string_view spaces = " \t\n\f\v";

class Parser {
 public:
  Parser(const File& file, Files& files) : file_(file), files_(files), rest_(file.text) {}

  // `opening` is null at the top of a file.
  void read_block(Block& into, unsigned depth, const Statement* opening) {
    if (depth > max_nesting) fail(here(), "blocks nest more than 64 deep", "flatten them");
    while (skip_space()) {
      if (take(';')) continue;
      if (!take('}')) {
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
  Place here() const { return {file_.name, line_}; }

  bool take(char letter) {
    if (!rest_.starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // Returns whether anything follows.
  bool skip_space() {
    while (!rest_.empty()) {
      if (rest_.front() == '#') {
        rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
      } else if (spaces.find(rest_.front()) != spaces.npos) {
        line_ += rest_.front() == '\n' ? 1 : 0;
        rest_.remove_prefix(1);
      } else {
        return true;
      }
    }
    return false;
  }

  // The braces of a record's definition open no block.
  static bool is_definition(const std::vector<Token>& words) {
    return words.size() > 4 && words[0].is("option") && words[2].is("code");
  }

  void read_statement(Block& into, unsigned depth) {
    Statement statement{here()};
    for (;;) {
      const bool has_braces = is_definition(statement.words);
      if (!skip_space() || (rest_.front() == '}' && !has_braces))
        fail(statement.place, "the statement does not end", "add a semicolon");
      if (take(';')) break;
      if (!has_braces && take('{')) {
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
    const File file = files_.include(file_, statement.place.line, statement.words[1].text);
    Parser(file, files_).read_block(into, depth, nullptr);
  }

  Token read_token() {
    if (take('"')) return read_string();
    const auto ends_word = [](char letter) {
      return letter == '"' || letter == '#' || spaces.find(letter) != spaces.npos ||
             punctuation.find(letter) != punctuation.npos;
    };
    const auto size = static_cast<size_t>(std::ranges::find_if(rest_, ends_word) - rest_.begin());
    Token token{std::string(rest_.substr(0, std::max<size_t>(size, 1)))};
    if (std::ranges::any_of(token.text, [](uint8_t byte) { return byte >= 0x80; })) {
      fail(here(), "a character outside quotes is not ASCII",
           "look for a curly quote or a no-break space, and type it again");
    }
    rest_.remove_prefix(token.text.size());
    return token;
  }

  Token read_string() {
    const Place start = here();
    Token token{.is_quoted = true};
    while (!take('"')) {
      if (rest_.empty()) fail(start, "a quote is not closed", "close it");
      line_ += rest_.front() == '\n' ? 1 : 0;
      const char letter = rest_.front();
      rest_.remove_prefix(1);
      token.text += letter == '\\' && !rest_.empty() ? read_escape() : letter;
    }
    return token;
  }

  char read_escape() {
    constexpr std::string_view written = "tnrb", meant = "\t\n\r\b";
    const char letter = rest_.front();
    const bool is_hex = letter == 'x';
    const std::string_view digits = rest_.substr(is_hex ? 1 : 0, is_hex ? 2 : 3);
    uint8_t byte = 0;
    const auto [end, failure] =
        std::from_chars(digits.begin(), digits.end(), byte, is_hex ? 16 : 8);
    rest_.remove_prefix(failure == std::errc() ? static_cast<size_t>(end - rest_.begin()) : 1);
    if (failure == std::errc()) return static_cast<char>(byte);
    line_ += letter == '\n' ? 1 : 0;
    return written.find(letter) != written.npos ? meant[written.find(letter)] : letter;
  }

  const File& file_;
  Files& files_;
  std::string_view rest_;
  unsigned line_ = 1;
};

}  // namespace

Block parse(const File& file, Files& files) {
  Block block;
  Parser(file, files).read_block(block, 0, nullptr);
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

}  // namespace leasehold::importer::dhcpd
