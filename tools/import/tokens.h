#pragma once

#include <span>
#include <string>

#include "control/config/spelling.h"
#include "tools/import/notes.h"

namespace leasehold::importer {

struct Token {
  std::string text;
  bool is_quoted = false;

  // Keywords are in any letter case.
  bool is(std::string_view word) const {
    return !is_quoted && text.size() == word.size() && folded(text) == word;
  }
};

// Walks a statement or an expression. What it did not expect is Unsupported.
class Cursor {
 public:
  explicit Cursor(std::span<const Token> tokens) : rest_(tokens) {}

  bool at_end() const { return rest_.empty(); }
  std::span<const Token> rest() const { return rest_; }

  bool take(std::string_view word) {
    if (at_end() || !rest_.front().is(word)) return false;
    next();
    return true;
  }

  const Token& next() {
    if (at_end()) refuse();
    const Token& token = rest_.front();
    rest_ = rest_.subspan(1);
    return token;
  }

  void expect(std::string_view word) {
    if (!take(word)) refuse();
  }

  [[noreturn]] void refuse() const {
    const std::string what = at_end()                  ? "its end"
                             : rest_.front().is_quoted ? "a string"
                                                       : shown(rest_.front().text);
    throw Unsupported("it is not understood at " + what, "write its counterpart yourself");
  }

 private:
  std::span<const Token> rest_;
};

}  // namespace leasehold::importer
