#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Words as users type them, and as messages give them back.

namespace leasehold {

std::string lower_case(std::string_view text);

// In lower case, with dashes for underscores: the form in which names and choices are compared.
std::string normalized(std::string_view word);

// Without the white space around it.
std::string_view trimmed(std::string_view text);

// Decimal digits and nothing else, but for a minus if the type has a sign.
template <class Number>
std::optional<Number> parse_decimal(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// The parts of `text` that are not empty.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

std::string_view without_byte_order_mark(std::string_view utf8);

// In quotes, printable, and cut short if long.
std::string in_quotes(std::string_view text);

// "a, b or c"
std::string alternatives(std::span<const std::string_view> words);

// The known word that takes the fewest edits to reach.
std::string_view nearest(std::string_view word, std::span<const std::string_view> known);

// Whether `word` may be a slip for `known`.
bool resembles(std::string_view word, std::string_view known);

}  // namespace leasehold
