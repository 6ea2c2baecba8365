#include "control/api/search_text.h"

#include <utf8proc.h>

#include <algorithm>
#include <memory>

#include "base/text.h"

namespace leasehold::api {
namespace {

constexpr char ascii_lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

// Nearly all names are, and a search spares those the cost of folding.
bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](uint8_t byte) { return byte < 0x80; });
}

std::string folded(std::string_view text) {
  constexpr auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD |
                                     UTF8PROC_STRIPMARK | UTF8PROC_IGNORE);
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(bytes_of(text).data(), std::ssize(text), &bytes, options);
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  return size < 0 ? lower_case(text) : std::string(bytes, bytes + size);
}

}  // namespace

std::optional<Range> parse_partial_address(std::string_view text) {
  const bool is_v4 = text.find('.') != std::string_view::npos;
  if (!is_v4 && text.find(':') == std::string_view::npos) return std::nullopt;
  if (text.ends_with('*')) text.remove_suffix(1);
  const char separator = is_v4 ? '.' : ':';
  if (text.ends_with(separator)) text.remove_suffix(1);

  const auto groups = std::ranges::count(text, separator) + 1;
  std::string prefix(text);
  if (is_v4) {
    for (auto missing = 4 - groups; missing > 0; --missing) prefix += ".0";
  } else {
    prefix += "::";
  }
  const auto parsed = Prefix::parse(prefix + '/' + std::to_string(groups * (is_v4 ? 8 : 16)));
  // No client has an address in ::/16, where IPv4 is held.
  if (!parsed || (!is_v4 && parsed->address.high() >> 48 == 0)) return std::nullopt;
  return parsed->range();
}

NamePiece::NamePiece(std::string_view text) : folded_(folded(text)) {}

bool NamePiece::is_in(std::string_view name) const {
  const auto is_in_folded = [&](std::string_view text) {
    return !std::ranges::search(text, folded_, {}, ascii_lower).empty();
  };
  return is_ascii(name) ? is_in_folded(name) : is_in_folded(folded(name));
}

bool NamePiece::is_all_of(std::string_view name) const {
  return is_in(name) && (folded(name) + '.').starts_with(folded_ + '.');
}

}  // namespace leasehold::api
