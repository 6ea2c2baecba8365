#include "control/formats/dhcpd/lexer.h"

#include <fmt/core.h>

#include <charconv>

#include "base/text.h"

namespace leasehold::formats {

namespace {

bool is_dhcpd_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

bool ends_word(char letter) {
  constexpr std::string_view marks = "{};,()=!~\"#";
  return is_dhcpd_space(letter) || std::ranges::count(marks, letter) != 0;
}

}  // namespace

bool DhcpdLexer::at_end() {
  for (;;) {
    text_.take_until([](char letter) { return !is_dhcpd_space(letter); });
    if (!text_.rest().starts_with('#')) return text_.rest().empty();
    text_.take(text_.rest().find('\n'));
  }
}

char DhcpdLexer::peek() {
  if (at_end()) throw Malformed("its closing brace or semicolon is missing");
  return text_.rest().front();
}

bool DhcpdLexer::takes(char mark) {
  if (peek() != mark) return false;
  text_.take(1);
  return true;
}

std::string_view DhcpdLexer::bare_token() {
  return ends_word(peek()) ? text_.take(1)
                           : text_.take_until([](char letter) { return ends_word(letter); });
}

std::string DhcpdLexer::string() {
  const char last = author_ == Author::dhcpd ? '\n' : '"';
  std::string bytes;
  takes('"');
  for (;;) {
    bytes += text_.take_until(
        [&](char letter) { return letter == '"' || letter == '\\' || letter == last; });
    if (text_.rest().empty() || text_.rest().front() == '\n')
      throw Malformed("a string has no closing quote; correct or remove the record");
    if (text_.take(1) == "\"") return bytes;
    if (!text_.rest().empty()) bytes += escaped_byte();
  }
}

// What follows a backslash: up to three octal digits, x and two hex digits, or one character.
char DhcpdLexer::escaped_byte() {
  const std::string_view text = text_.rest().substr(0, 3);
  const bool is_hex = text.front() == 'x';
  uint8_t byte = 0;
  const auto [end, error] =
      std::from_chars(text.begin() + (is_hex ? 1 : 0), text.end(), byte, is_hex ? 16 : 8);
  if (error == std::errc()) {
    text_.take(static_cast<size_t>(end - text.begin()));
    return static_cast<char>(byte);
  }
  if (author_ == Author::dhcpd && (is_hex || (text.front() >= '0' && text.front() <= '9'))) {
    throw Malformed(fmt::format(
        "the escape {} is not valid; it must be a byte in octal, such as 001", in_quotes(text)));
  }
  constexpr std::string_view written = "tnrb", meant = "\t\n\r\b";
  const char letter = text_.take(1).front();
  return written.find(letter) != written.npos ? meant[written.find(letter)] : letter;
}

std::string dhcpd_string(std::string_view bytes) {
  std::string text = "\"";
  for (const uint8_t byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
      text += static_cast<char>(byte);
    } else {
      text += fmt::format("\\{:03o}", byte);
    }
  }
  return text + '"';
}

}  // namespace leasehold::formats
