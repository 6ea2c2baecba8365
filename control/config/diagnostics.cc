#include "control/config/diagnostics.h"

#include <fmt/core.h>

namespace leasehold::config {
namespace {

std::string place(std::string_view file_name, unsigned line, const LineOrigins& origins) {
  if (file_name.empty()) return "";
  return (line == 0 ? std::string(file_name) : origins.place(file_name, line)) + ": ";
}

}  // namespace

void Diagnostics::error(unsigned line, const std::string& cause, const std::string& remedy) {
  errors_.add(line, cause + "; " + remedy);
}

void Diagnostics::warning(unsigned line, const std::string& cause, const std::string& remedy) {
  warnings_.add(line, cause + "; " + remedy);
}

std::vector<std::string> Diagnostics::errors(std::string_view file_name) const {
  return errors_.listed(file_name, origins_);
}

std::vector<std::string> Diagnostics::warnings(std::string_view file_name) const {
  return warnings_.listed(file_name, origins_);
}

void Diagnostics::Notes::add(unsigned line, std::string text) {
  ++count_;
  by_line_.emplace(line, std::move(text));
  if (by_line_.size() > max_shown) by_line_.erase(std::prev(by_line_.end()));
}

std::vector<std::string> Diagnostics::Notes::listed(std::string_view file_name,
                                                    const LineOrigins& origins) const {
  std::vector<std::string> lines;
  lines.reserve(by_line_.size());
  for (const auto& [line, text] : by_line_) lines.push_back(place(file_name, line, origins) + text);
  if (count_ > max_shown) {
    lines.push_back(fmt::format("{}{}{} more are not shown; fix those above and check again",
                                place(file_name, 0, origins),
                                count_ >= max_sought ? "at least " : "", count_ - max_shown));
  }
  return lines;
}

}  // namespace leasehold::config
