#include "control/formats/csv/columns.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "control/formats/csv/rows.h"

namespace leasehold::formats {
namespace {

// Neither Kea nor Leasehold leaves a comma in a field, so quotes hide none.
std::string_view bare(std::string_view field) {
  field.remove_prefix(std::min(field.find_first_not_of(" \t"), field.size()));
  field = field.substr(0, field.find_last_not_of(" \t") + 1);
  const bool is_quoted = field.size() >= 2 && field.front() == '"' && field.back() == '"';
  return is_quoted ? field.substr(1, field.size() - 2) : field;
}

// A spreadsheet may have saved the file with another separator than commas.
char separator_in(std::string_view header) {
  for (const char separator : csv_separators) {
    if (header.find(separator) != std::string_view::npos) return separator;
  }
  return ',';
}

std::string column_name(std::string_view field) {
  std::string name = normalized(field);
  std::ranges::replace(name, ' ', '-');
  return name;
}

bool names_address(std::string_view field) {
  constexpr std::string_view address = "address";
  return field.size() == address.size() && normalized(field) == address;
}

}  // namespace

bool Columns::next_row() {
  while (const auto line = reading_.take_line()) {
    if (names_.empty()) separator_ = separator_in(*line);
    split_row(*line);
    if (std::ranges::all_of(fields_, &std::string_view::empty)) continue;
    if (is_header()) {
      take_header();
    } else if (names_.empty()) {
      throw Malformed(
          fmt::format("{} is not a header like address,hwaddr,...; check the file and --from",
                      in_quotes(*line)));
    } else if (fields_.size() != names_.size()) {
      throw Malformed(fmt::format("the row has {} fields and the header {}; correct or remove it",
                                  fields_.size(), names_.size()));
    } else {
      return true;
    }
  }
  return false;
}

void Columns::take_header() {
  names_.clear();
  for (const std::string_view field : fields_) {
    names_.push_back(column_name(field));
    if (known_.empty() || field.empty() || std::ranges::count(known_, names_.back()) != 0) continue;
    throw Malformed(fmt::format("there is no column {}; remove it, or name it {}", in_quotes(field),
                                nearest(names_.back(), known_)));
  }
  reading_.recognise();
}

void Columns::split_row(std::string_view line) {
  constexpr size_t max_columns = 256;
  fields_.clear();
  for (size_t start = 0; start <= line.size();) {
    if (fields_.size() == max_columns)
      throw Malformed(fmt::format("the row has over {} fields; check the file", max_columns));
    const size_t end = std::min(line.find(separator_, start), line.size());
    fields_.push_back(bare(line.substr(start, end - start)));
    start = end + 1;
  }
}

// A client may call itself "address", so a later header must have that word where the first did.
bool Columns::is_header() const {
  if (names_.empty()) return std::ranges::any_of(fields_, names_address);
  const auto column = static_cast<size_t>(std::ranges::find(names_, "address") - names_.begin());
  return column < fields_.size() && names_address(fields_[column]);
}

std::string_view Columns::required(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  if (found == names_.end())
    throw Malformed(fmt::format("the header has no column {}; check the file and --from", name));
  return fields_[static_cast<size_t>(found - names_.begin())];
}

std::string_view Columns::optional(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  return found == names_.end() ? "" : fields_[static_cast<size_t>(found - names_.begin())];
}

std::string unescaped(std::string_view text, std::string_view mark) {
  std::string plain;
  while (!text.empty()) {
    const bool is_marked = text.starts_with(mark) && text.size() >= mark.size() + 2;
    const auto byte = is_marked ? parse_hex(text.substr(mark.size(), 2)) : std::nullopt;
    plain += byte ? static_cast<char>(byte->front()) : text.front();
    text.remove_prefix(byte ? mark.size() + 2 : 1);
  }
  return plain;
}

}  // namespace leasehold::formats
