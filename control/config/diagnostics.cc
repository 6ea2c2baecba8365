#include "control/config/diagnostics.h"

#include <fmt/core.h>

#include <algorithm>

namespace leasehold {
namespace {

std::string place(std::string_view file_name, unsigned line) {
  if (file_name.empty()) return "";
  return line == 0 ? fmt::format("{}: ", file_name) : fmt::format("{}:{}: ", file_name, line);
}

}  // namespace

void Diagnostics::error(unsigned line, const std::string& cause, const std::string& remedy) {
  errors_.push_back({line, cause + "; " + remedy});
}

void Diagnostics::warning(unsigned line, const std::string& cause, const std::string& remedy) {
  warnings_.push_back({line, cause + "; " + remedy});
}

std::vector<std::string> Diagnostics::errors(std::string_view file_name) const {
  return listed(errors_, file_name);
}

std::vector<std::string> Diagnostics::warnings(std::string_view file_name) const {
  return listed(warnings_, file_name);
}

std::vector<std::string> Diagnostics::listed(std::vector<Note> notes, std::string_view file_name) {
  std::ranges::stable_sort(notes, {}, &Note::line);
  std::vector<std::string> lines;
  for (size_t i = 0; i < std::min(notes.size(), max_shown); ++i) {
    lines.push_back(place(file_name, notes[i].line) + notes[i].text);
  }
  if (notes.size() > max_shown) {
    lines.push_back(fmt::format("{}{}{} more are not shown; mend those above and check again",
                                place(file_name, 0), notes.size() >= max_sought ? "at least " : "",
                                notes.size() - max_shown));
  }
  return lines;
}

}  // namespace leasehold
