#include "tools/leasectl/import/draft.h"

#include <fmt/format.h>

#include <algorithm>

namespace leasehold::importer {
namespace {

constexpr size_t line_width = 80;

// RFC 3629 §4, for the sequence at the front. 0 if it is malformed.
size_t utf8_size(std::string_view text) {
  const auto at = [&](size_t i) { return i < text.size() ? static_cast<uint8_t>(text[i]) : 0; };
  const int lead = at(0);
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (at(1) < (lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80)) return 0;
  if (at(1) > (lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf)) return 0;
  for (size_t i = 2; i < size; ++i) {
    if ((at(i) & 0xc0) != 0x80) return 0;
  }
  return size;
}

}  // namespace

void TomlTable::set(const std::string& key, std::string value) {
  for (auto& entry : entries) {
    if (entry.first != key) continue;
    entry.second = std::move(value);
    return;
  }
  entries.emplace_back(key, std::move(value));
}

std::string Names::claim(const std::string& wish) {
  std::string name = wish;
  while (!taken_.insert(name).second) name = fmt::format("{}-{}", wish, ++clashes_);
  return name;
}

// A byte that is not UTF-8 is taken for Latin-1.
std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const auto byte = static_cast<uint8_t>(text.front());
    const size_t size = utf8_size(text);
    if (size == 0 || byte < ' ' || byte == 0x7f) {
      quoted += fmt::format("\\u{:04X}", byte);
    } else {
      if (byte == '"' || byte == '\\') quoted += '\\';
      quoted += text.substr(0, size);
    }
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return quoted + '"';
}

bool is_plain_text(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char byte) { return byte >= ' ' && byte <= '~'; });
}

std::string toml_text_or_hex(std::string_view bytes) {
  if (is_plain_text(bytes)) return toml_string(bytes);
  return fmt::format("{{ hex = \"{}\" }}", to_hex(bytes_of(bytes)));
}

std::string toml_duration(Seconds duration) {
  if (duration == infinite) return "\"infinite\"";
  for (const auto& [size, unit] : {std::pair{86400U, 'd'}, {3600U, 'h'}, {60U, 'm'}}) {
    if (duration % size == 0) return fmt::format("\"{}{}\"", duration / size, unit);
  }
  return fmt::format("\"{}s\"", duration);
}

std::string toml_list(const std::vector<std::string>& items) {
  std::string line = fmt::format("[{}]", fmt::join(items, ", "));
  if (line.size() <= line_width || items.size() < 2) return line;
  return fmt::format("[\n  {},\n]", fmt::join(items, ",\n  "));
}

std::string toml_items(const std::vector<std::string>& items) {
  return items.size() == 1 ? items.front() : toml_list(items);
}

std::string toml_strings(std::vector<std::string> texts) {
  for (std::string& text : texts) text = toml_string(text);
  return toml_list(texts);
}

std::string bare_name(std::string_view text) {
  std::string name;
  for (const unsigned char letter : text.substr(0, 64)) {
    if (std::isalnum(letter) != 0 || letter == '_') {
      name += static_cast<char>(letter);
    } else if (!name.empty() && !name.ends_with('-')) {
      name += '-';
    }
  }
  if (name.ends_with('-')) name.pop_back();
  return name.empty() ? "unnamed" : name;
}

}  // namespace leasehold::importer
