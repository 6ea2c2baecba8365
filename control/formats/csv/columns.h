#pragma once

#include "control/formats/lease_reading.h"

namespace leasehold::formats {

// Reads comma-separated rows whose header names the columns. A header may come again, as it does
// where files were joined.
class Columns {
 public:
  // With a list of names, any other is a fault.
  explicit Columns(LeaseReading& reading, std::vector<std::string_view> known = {})
      : reading_(reading), known_(std::move(known)) {}

  bool next_row();
  // By the normalized name. The first throws Malformed if there is no such column.
  std::string_view required(std::string_view name) const;
  std::string_view optional(std::string_view name) const;

 private:
  void take_header();
  void split_row(std::string_view line);
  bool is_header() const;

  LeaseReading& reading_;
  const std::vector<std::string_view> known_;
  char separator_ = ',';
  std::vector<std::string> names_;
  std::vector<std::string_view> fields_;
};

// Puts back each byte that is written as `mark` and two hex digits.
std::string unescaped(std::string_view text, std::string_view mark);

}  // namespace leasehold::formats
