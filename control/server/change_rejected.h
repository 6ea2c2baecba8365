#pragma once

#include <string>
#include <vector>

#include "base/error.h"

namespace leasehold::server {

// A change that was not made, with each of the reasons.
class ChangeRejected : public Error {
 public:
  explicit ChangeRejected(std::vector<std::string> reasons)
      : Error(as_lines(reasons)), reasons_(std::move(reasons)) {}

  const std::vector<std::string>& reasons() const { return reasons_; }

 private:
  static std::string as_lines(const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) text += (text.empty() ? "" : "\n") + line;
    return text;
  }

  std::vector<std::string> reasons_;
};

}  // namespace leasehold::server
