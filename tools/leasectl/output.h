#pragma once

#include <vector>

#include "tools/leasectl/command.h"

namespace leasehold::leasectl {

// Aligned columns on standard output. Rows may come in several helpings: columns only widen.
class Table {
 public:
  enum class Align : uint8_t { left, right };
  struct Column {
    std::string title;  // if all are empty, there is no line of titles
    Align align = Align::left;
  };

  explicit Table(std::vector<Column> columns);

  void add(std::vector<std::string> cells);
  // Prints the rows that were added since the last time.
  void print();

 private:
  std::vector<Column> columns_;
  std::vector<size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

// An object's member for people: "-" if it is absent or empty, and a count as 1,234,567.
std::string cell(const api::Json& object, const std::string& key);
// A lease's address, or its prefix with the length.
std::string leased_text(const api::Json& lease);

// "1 lease", "1,200 leases"
std::string counted(uint64_t count, std::string_view noun);

// Follows a listing's pages, and prints their `member` arrays as one table or one JSON array.
void print_pages(const Invocation& invocation, const std::string& path, api::Fields query,
                 const std::string& member, Table table,
                 const std::function<std::vector<std::string>(const api::Json&)>& cells_of);

// "2d 3h", "5m 12s"
std::string duration_text(uint64_t seconds);

void print_json(const api::Json& value);
// One line on standard error.
void complain(std::string_view line);
// Throws Error if standard output has lost anything.
void flush_output();

}  // namespace leasehold::leasectl
