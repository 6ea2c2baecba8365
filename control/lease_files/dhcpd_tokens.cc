#include "control/lease_files/dhcpd_tokens.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "control/config/spelling.h"

namespace leasehold {
namespace {

bool is_space(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }
bool is_mark(char c) { return c == ';' || c == '{' || c == '}'; }
bool ends_word(char c) { return is_space(c) || is_mark(c) || c == '"' || c == '#'; }

// A lost brace must not hide the rest of the file. A class may have a "lease limit".
bool begins_lease(std::string_view text) {
  return (text.starts_with("lease ") && !text.starts_with("lease limit")) ||
         text.starts_with("ia-na ") || text.starts_with("ia-pd ");
}

template <class Predicate>
size_t length_until(std::string_view text, Predicate stops) {
  return static_cast<size_t>(std::ranges::find_if(text, stops) - text.begin());
}

}  // namespace

bool DhcpdTokens::at_end() {
  for (;;) {
    reading_.take(length_until(reading_.rest(), [](char c) { return !is_space(c); }));
    if (!reading_.rest().starts_with('#')) return reading_.rest().empty();
    reading_.take(reading_.rest().find('\n'));
  }
}

char DhcpdTokens::peek() {
  if (at_end()) throw Malformed("its closing brace or semicolon is missing");
  return reading_.rest().front();
}

void DhcpdTokens::reject_next(std::string_view wanted) {
  const std::string_view rest = reading_.rest();
  throw Malformed(fmt::format("{} stands where {} belongs; mend or remove the record",
                              shown(rest.substr(0, rest.find_first_of("\r\n"))), wanted));
}

bool DhcpdTokens::takes(char mark) {
  if (peek() != mark) return false;
  reading_.take(1);
  return true;
}

void DhcpdTokens::expect(char mark) {
  if (!takes(mark)) reject_next(fmt::format("a {}", mark));
}

std::string_view DhcpdTokens::word() {
  if (ends_word(peek())) reject_next("a word");
  return reading_.take(length_until(reading_.rest(), ends_word));
}

std::string DhcpdTokens::keyword() { return folded(word()); }

Buffer DhcpdTokens::data() { return at_string() ? string() : hex_field("the value", word()); }

Buffer DhcpdTokens::string() {
  Buffer bytes;
  reading_.take(1);
  for (;;) {
    const std::string_view plain = reading_.take(
        length_until(reading_.rest(), [](char c) { return c == '"' || c == '\\' || c == '\n'; }));
    bytes.insert(bytes.end(), plain.begin(), plain.end());
    if (reading_.rest().empty() || reading_.rest().front() == '\n')
      throw Malformed("a string has no closing quote; mend or remove the record");
    if (reading_.take(1) == "\"") return bytes;
    bytes.push_back(escaped_byte());
  }
}

// What follows a backslash: up to three octal digits, x and two hex digits, or one character.
uint8_t DhcpdTokens::escaped_byte() {
  const std::string_view text = reading_.rest().substr(0, 3);
  if (text.empty()) throw Malformed("a string has no closing quote");
  const bool is_hex = text.front() == 'x';
  if (!is_hex && (text.front() < '0' || text.front() > '9')) {
    const char letter = reading_.take(1).front();
    const size_t control = std::string_view("tnrb").find(letter);
    return static_cast<uint8_t>(control == std::string_view::npos ? letter : "\t\n\r\b"[control]);
  }
  uint8_t byte = 0;
  const auto [stop, error] = std::from_chars(text.data() + (is_hex ? 1 : 0),
                                             text.data() + text.size(), byte, is_hex ? 16 : 8);
  if (error != std::errc()) reject_field("the escape", text, "a byte in octal, such as 001");
  reading_.take(static_cast<size_t>(stop - text.data()));
  return byte;
}

void DhcpdTokens::skip_token() {
  if (at_string()) {
    string();
  } else {
    word();
  }
}

void DhcpdTokens::skip_statement() {
  for (const size_t line = reading_.line(); !takes(';'); skip_token()) {
    if (reading_.line() != line || is_mark(peek())) reject_next("a ;");
  }
}

void DhcpdTokens::skip_declaration() {
  for (size_t depth = 0;;) {
    if (takes('{')) {
      ++depth;
    } else if (depth != 0 && takes('}')) {
      if (--depth == 0) return;
    } else if (takes(';')) {
      if (depth == 0) return;
    } else if (begins_lease(reading_.rest())) {
      reject_next("a }");
    } else {
      skip_token();
    }
  }
}

}  // namespace leasehold
