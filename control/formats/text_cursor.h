#pragma once

#include <algorithm>
#include <stdexcept>
#include <string_view>

namespace leasehold::formats {

// The cause and what to do. The place is added by whoever knows the file.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A place in a text.
class TextCursor {
 public:
  explicit TextCursor(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  size_t line() const { return line_; }

  std::string_view take(size_t bytes) {
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(taken.size());
    line_ += static_cast<size_t>(std::ranges::count(taken, '\n'));
    return taken;
  }

  template <class Predicate>
  std::string_view take_until(Predicate stops) {
    return take(static_cast<size_t>(std::ranges::find_if(rest_, stops) - rest_.begin()));
  }

 private:
  std::string_view rest_;
  size_t line_ = 1;
};

}  // namespace leasehold::formats
