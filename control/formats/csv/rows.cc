#include "control/formats/csv/rows.h"

#include <fmt/core.h>

namespace leasehold::formats {
namespace {

std::string take_quoted_cell(TextCursor& text) {
  std::string cell;
  while (true) {
    text.take(1);
    cell += text.take_until([](char c) { return c == '"'; });
    if (text.take(1).empty())
      throw Malformed("a cell's quotes are never closed; see whether the file is cut short");
    if (!text.rest().starts_with('"')) return cell;
    cell += '"';
  }
}

std::string take_cell(TextCursor& text, char separator) {
  const auto ends_cell = [&](char c) { return c == separator || c == '\n'; };
  text.take_until([](char c) { return c != ' '; });
  if (!text.rest().starts_with('"')) return std::string(text.take_until(ends_cell));
  std::string cell = take_quoted_cell(text);
  if (text.take_until(ends_cell).find_first_not_of(" \t") != std::string_view::npos)
    throw Malformed("a cell goes on after its closing quote; double each quote within it");
  return cell;
}

}  // namespace

std::vector<std::string> take_csv_row(TextCursor& text, char separator) {
  std::vector<std::string> cells;
  do {
    if (cells.size() == max_csv_columns)
      throw Malformed(fmt::format("the row has over {} cells; check the file", max_csv_columns));
    cells.push_back(take_cell(text, separator));
  } while (text.take(1).starts_with(separator));
  return cells;
}

}  // namespace leasehold::formats
