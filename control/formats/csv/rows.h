#pragma once

#include <string>
#include <vector>

#include "control/formats/text_cursor.h"

namespace leasehold::formats {

// What a spreadsheet or NetBox may put between cells, the likeliest first.
inline constexpr std::string_view csv_separators = ",;\t|";
inline constexpr size_t max_csv_columns = 1000;

// The cells of the next row, whose line end is taken too. A cell in quotes may hold separators,
// line ends and doubled quotes (RFC 4180 §2). Throws Malformed.
std::vector<std::string> take_csv_row(TextCursor& text, char separator);

}  // namespace leasehold::formats
