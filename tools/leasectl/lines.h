#pragma once

#include <string>
#include <utility>
#include <vector>

namespace leasehold::leasectl {

// Puts the lines of a stream together, however its bytes are cut.
class Lines {
 public:
  std::vector<std::string> completed_by(std::string_view bytes) {
    std::vector<std::string> lines;
    for (size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;
         bytes.remove_prefix(end + 1))
      lines.push_back(std::exchange(begun_, {}).append(bytes.substr(0, end)));
    begun_ += bytes;
    return lines;
  }

 private:
  std::string begun_;
};

}  // namespace leasehold::leasectl
