#include "control/config/origin_marks.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "base/text.h"

namespace leasehold::config {
namespace {

constexpr std::string_view mark_start = "  # from ";
constexpr size_t checksum_size = std::string_view(" (01234567)").size();

struct MarkedSection {
  std::string_view header;
  std::string_view place;  // "file:line"; empty if there is no mark
  std::string_view checksum;
  std::string_view body;  // from the header's line end on
};

MarkedSection cut_at_mark(std::string_view section) {
  const std::string_view line = section.substr(0, section.find('\n'));
  const std::string_view body = section.substr(line.size());
  const size_t start = line.ends_with(')') ? line.rfind(mark_start) : std::string_view::npos;
  if (start == std::string_view::npos || line.size() <= start + mark_start.size() + checksum_size)
    return {.header = line, .body = body};
  const std::string_view mark = line.substr(start + mark_start.size());
  const size_t place_size = mark.size() - checksum_size;
  return {line.substr(0, start), mark.substr(0, place_size), mark.substr(place_size), body};
}

// Of each line that sets something, and its number. The URL of a webhook is left out, since a text
// is stored with its secret hidden.
std::string checksum_of(std::string_view body) {
  uint64_t checksum = 0;
  for (uint64_t number = 0; !body.empty(); ++number) {
    const std::string_view line = trimmed(take_line(body));
    if (line.empty() || line.starts_with('#') || line.starts_with("webhook")) continue;
    checksum = XXH3_64bits_withSeed(line.data(), line.size(), checksum + number);
  }
  return fmt::format(" ({:08x})", static_cast<uint32_t>(checksum));
}

}  // namespace

void append_marked(std::string& text, const TomlSection& section, std::string_view file) {
  const MarkedSection parts = cut_at_mark(section.text);
  text += fmt::format("{}{}{}:{}{}{}", parts.header, mark_start, file, section.line,
                      checksum_of(parts.body), parts.body);
  if (!text.ends_with('\n')) text += '\n';
}

LineOrigins origins_in(std::span<const TomlSection> sections) {
  LineOrigins origins;
  for (const TomlSection& section : sections) {
    const MarkedSection parts = cut_at_mark(section.text);
    const size_t colon = parts.place.rfind(':');
    if (colon == std::string_view::npos || parts.checksum != checksum_of(parts.body)) continue;
    const auto line = parse_decimal<unsigned>(parts.place.substr(colon + 1));
    // A text from the API may have any bytes here, and they would reach terminals.
    const std::string_view file = parts.place.substr(0, colon);
    if (!line || !std::ranges::all_of(file, [](char c) { return c >= ' ' && c <= '~'; })) continue;
    const auto lines = std::ranges::count(section.text, '\n') + !section.text.ends_with('\n');
    origins.add(section.line, section.line + static_cast<unsigned>(lines), {file, *line});
  }
  return origins;
}

}  // namespace leasehold::config
