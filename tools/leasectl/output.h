#pragma once

#include <vector>

#include "tools/leasectl/command.h"

namespace leasehold::leasectl {

// Aligned columns on standard output. Rows may come in several helpings: columns only widen.
class TextTable {
 public:
  enum class Align : uint8_t { left, right };
  struct Column {
    std::string title;  // if all are empty, there is no line of titles
    Align align = Align::left;
  };

  explicit TextTable(std::vector<Column> columns);

  // A row has a cell for each column.
  void add(const std::vector<std::string>& cells);
  void add_cell(std::string_view text);
  // Prints the rows that were added since the last time.
  void print();

 private:
  struct Cell {
    size_t bytes;
    size_t width;
  };

  std::vector<Column> columns_;
  std::vector<size_t> widths_;
  std::vector<Cell> cells_;
  std::string texts_;  // of the cells, end to end
  size_t next_column_ = 0;
};

// A value for people: "-" if it is null or empty, and a count as 1,234,567.
std::string cell(const Json& value);
// The same of an object's member, which may be absent.
std::string cell(const Json& object, const std::string& key);
// A lease's address, or its prefix with the length.
std::string leased_text(const Json& lease);

// "1 lease", "1,200 leases"
std::string counted(uint64_t count, std::string_view noun);

// "2d 3h", "5m 12s"
std::string duration_text(uint64_t seconds);

void print_text(std::string_view text);
void print_json(const Json& value);
// One line on standard error.
void complain(std::string_view line);
// Throws Error if standard output has lost anything.
void flush_output();

}  // namespace leasehold::leasectl
