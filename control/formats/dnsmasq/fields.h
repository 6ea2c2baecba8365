#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/seconds.h"

// dnsmasq's lines: fields between commas, quotes, and comments.

namespace leasehold::formats::dnsmasq {

inline constexpr size_t max_line_size = 16 << 10;

struct LineField {
  std::string text;  // without its quotes and the spaces around it
  bool is_quoted = false;
};

// Visits each line that is more than a comment, with its number.
void for_each_line(std::string_view text,
                   const std::function<void(unsigned number, std::string_view line)>& visit);

// Up to a comment. Throws a ConfigError.
std::vector<LineField> fields_of(std::string_view line, unsigned number);

// What follows a prefix such as "tag:", which may be in any letter case.
std::optional<std::string_view> after_prefix(std::string_view text, std::string_view prefix);

// "3600", "45m", "2w" or "infinite".
std::optional<Seconds> parse_lease_time(std::string_view text);

// "1:2:ab": one or two digits a byte, and at least one colon.
std::optional<std::vector<uint8_t>> parse_colon_hex(std::string_view text);

}  // namespace leasehold::formats::dnsmasq
