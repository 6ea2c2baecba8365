#include <fmt/core.h>

#include "base/text.h"
#include "control/formats/csv/rows.h"
#include "control/formats/inventory/cells.h"
#include "control/formats/inventory/collector.h"
#include "control/formats/inventory/readers.h"

namespace leasehold::formats::inventory {
namespace {

constexpr size_t max_lines_above_header = 50;

std::string_view take_whole_line(TextCursor& text) {
  const std::string_view line = text.take_until([](char c) { return c == '\n'; });
  text.take(1);
  return line;
}

// Up to the last that is not empty.
size_t filled_cells(std::span<const std::string> cells) {
  while (!cells.empty() && bare_cell(cells.back()).empty()) cells = cells.first(cells.size() - 1);
  return cells.size();
}

class CsvHostReader {
 public:
  CsvHostReader(std::string_view text, const std::string& file_name)
      : text_(text),
        file_name_(file_name),
        ends_with_line_(text.ends_with('\n')),
        collector_(file_name) {}

  Inventory read() && {
    const InventoryHeader header = find_header();
    while (!text_.rest().empty()) {
      const std::string place = here();
      try {
        read_row(header, place);
      } catch (const Malformed& fault) {
        collector_.refuse(place, fault.what());
        break;  // nothing tells where the next row begins
      }
    }
    Inventory inventory = std::move(collector_).finish();
    inventory.may_be_cut_short = !ends_with_line_;
    return inventory;
  }

 private:
  std::string here() const { return fmt::format("{}:{}", file_name_, text_.line()); }

  // A sheet may have a title above its header, and Excel takes the separator from a line "sep=;".
  InventoryHeader find_header() {
    std::string separators(csv_separators);
    while (!text_.rest().empty() && text_.line() <= max_lines_above_header) {
      for (const char separator : separators) {
        if (auto header = take_header(separator)) return std::move(*header);
      }
      const std::string place = here();
      const std::string_view line = take_whole_line(text_);
      if (line.size() > 4 && lower_case(line).starts_with("sep=")) {
        separators = line.substr(4, 1);
      } else if (!split(line, " \t,;|\"").empty()) {
        collector_.note(place, "lines above the header are left out");
      }
    }
    throw Error(file_name_ +
                ": no line is a header that has a column for the host's name and another that is "
                "known; begin the file with one like name,mac,address");
  }

  std::optional<InventoryHeader> take_header(char separator) {
    TextCursor ahead = text_;
    try {
      titles_ = take_csv_row(ahead, separator);
    } catch (const Malformed&) {
      return std::nullopt;
    }
    InventoryHeader header(titles_);
    if (!header.is_usable()) return std::nullopt;
    text_ = ahead;
    separator_ = separator;
    return header;
  }

  // In a column of asset numbers, "#12" is a value.
  bool is_at_comment(const InventoryHeader& header) const {
    const std::string_view line = text_.rest().substr(0, text_.rest().find('\n'));
    if (!line.starts_with('#') || line.starts_with("#N/A")) return false;
    using enum InventoryHeader::Meaning;
    const InventoryHeader::Meaning first = header.columns.front().meaning;
    return (first != unused && first != label) || line.starts_with("# ") ||
           line.find(separator_) == std::string_view::npos;
  }

  // Files that were joined have their header again, perhaps after a byte order mark.
  bool repeats_header(std::span<const std::string> cells) const {
    const auto unquoted = [](std::string_view cell) { return items_in(cell); };
    return std::ranges::equal(cells, titles_, {}, unquoted, unquoted);
  }

  void read_row(const InventoryHeader& header, const std::string& place) {
    if (is_at_comment(header)) {
      take_whole_line(text_);
      return collector_.note(place, "lines that begin with # are left out");
    }
    std::vector<std::string> cells = take_csv_row(text_, separator_);
    if (filled_cells(cells) == 0 || repeats_header(cells)) return;
    if (filled_cells(cells) > titles_.size()) {
      return collector_.refuse(
          place, fmt::format("the row has {} cells and the header {}; put a cell that holds {} in "
                             "quotes",
                             cells.size(), titles_.size(), in_quotes({&separator_, 1})));
    }
    if (cells.size() < titles_.size() && text_.rest().empty() && !ends_with_line_) {
      return collector_.refuse(
          place, "the file ends in the middle of this row; export it again, or end the line");
    }
    cells.resize(titles_.size());  // some programs leave out the empty cells at a row's end
    collector_.add(header, {place, cells});
  }

  TextCursor text_;
  const std::string& file_name_;
  const bool ends_with_line_;
  HostCollector collector_;
  char separator_ = ',';
  std::vector<std::string> titles_;
};

}  // namespace

Inventory read_csv_hosts(std::string_view text, const std::string& file_name) {
  return CsvHostReader(text, file_name).read();
}

}  // namespace leasehold::formats::inventory
