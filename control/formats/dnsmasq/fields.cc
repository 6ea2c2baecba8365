#include "control/formats/dnsmasq/fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "control/config/diagnostics.h"

namespace leasehold::formats::dnsmasq {
namespace {

constexpr std::string_view spaces = " \t";

bool is_space(char letter) { return spaces.find(letter) != std::string_view::npos; }

char unescaped(char letter) {
  constexpr std::string_view written = "tnrbe", meant = "\t\n\r\b\033";
  const size_t at = written.find(letter);
  return at == std::string_view::npos ? letter : meant[at];
}

// Takes the text behind an opening quote off `rest`, and its closing quote.
void take_quoted(std::string_view& rest, std::string& into, unsigned number) {
  constexpr std::string_view escapes = "\"tnrbe\\";
  while (!rest.empty() && rest.front() != '"') {
    const bool is_escape = rest.size() > 1 && rest[0] == '\\' && escapes.find(rest[1]) != rest.npos;
    into += is_escape ? unescaped(rest[1]) : rest[0];
    rest.remove_prefix(is_escape ? 2 : 1);
  }
  if (rest.empty())
    throw config::ConfigError(number, "a quote is not closed", "close it on the same line");
  rest.remove_prefix(1);
}

}  // namespace

void for_each_line(std::string_view text,
                   const std::function<void(unsigned number, std::string_view line)>& visit) {
  for (unsigned number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const size_t first = line.find_first_not_of(spaces);
    if (first != std::string_view::npos && line[first] != '#') visit(number, line.substr(first));
  }
}

std::vector<LineField> fields_of(std::string_view line, unsigned number) {
  if (line.size() > max_line_size) {
    throw config::ConfigError(number,
                              fmt::format("the line is longer than {} bytes", max_line_size),
                              "write one entry on each line");
  }
  if (line.find('\0') != std::string_view::npos)
    throw config::ConfigError(number, "the line has a zero byte", "write it again");
  std::vector<LineField> fields(1);
  std::string gap;  // spaces that count only if the field goes on
  while (!line.empty()) {
    const char letter = line.front();
    line.remove_prefix(1);
    LineField& field = fields.back();
    if (letter == '#' && !gap.empty()) break;
    if (std::iscntrl(uint8_t(letter)) != 0 && !is_space(letter))
      throw config::ConfigError(number, "the line has a control character", "write it again");
    if (is_space(letter)) {
      gap += letter;
      continue;
    }
    if (letter != ',' && !field.text.empty()) field.text += gap;
    gap.clear();
    if (letter == ',') {
      fields.emplace_back();
    } else if (letter == '"') {
      field.is_quoted = true;
      take_quoted(line, field.text, number);
    } else {
      field.text += letter;
    }
  }
  return fields;
}

std::optional<std::string_view> after_prefix(std::string_view text, std::string_view prefix) {
  if (normalized(text.substr(0, prefix.size())) != prefix) return std::nullopt;
  text.remove_prefix(prefix.size());
  return text.substr(std::min(text.find_first_not_of(spaces), text.size()));
}

std::optional<Seconds> parse_lease_time(std::string_view text) {
  constexpr std::pair<std::string_view, uint64_t> units[] = {
      {"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86'400}, {"w", 604'800}};
  if (normalized(text) == "infinite") return infinite;
  uint32_t count = 0;
  const auto [rest, failure] = std::from_chars(text.begin(), text.end(), count);
  if (failure != std::errc()) return std::nullopt;
  for (const auto& [unit, size] : units) {
    if (normalized({rest, text.end()}) == unit)
      return static_cast<Seconds>(std::min<uint64_t>(count * size, infinite));
  }
  return std::nullopt;
}

std::optional<std::vector<uint8_t>> parse_colon_hex(std::string_view text) {
  const std::vector<std::string_view> groups = split(text, ":");
  if (groups.size() < 2 || std::ssize(groups) != std::ranges::count(text, ':') + 1)
    return std::nullopt;
  std::vector<uint8_t> bytes;
  for (const std::string_view group : groups) {
    const char* rest = std::from_chars(group.begin(), group.end(), bytes.emplace_back(), 16).ptr;
    if (group.size() > 2 || rest != group.end()) return std::nullopt;
  }
  return bytes;
}

}  // namespace leasehold::formats::dnsmasq
