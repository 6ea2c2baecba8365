#pragma once

#include <span>
#include <string>

#include "base/text.h"
#include "control/formats/token.h"
#include "tools/leasectl/import/notes.h"

namespace leasehold::importer {

using formats::Token;

// Walks a statement or an expression. What it did not expect is Unsupported.
class TokenCursor {
 public:
  explicit TokenCursor(std::span<const Token> tokens) : rest_(tokens) {}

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
                                                       : in_quotes(rest_.front().text);
    throw Unsupported("it is not understood at " + what, "write its counterpart yourself");
  }

 private:
  std::span<const Token> rest_;
};

}  // namespace leasehold::importer
