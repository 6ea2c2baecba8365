#pragma once

#include <string>

#include "base/text.h"

namespace leasehold::formats {

// Of a statement or an expression in another server's configuration.
struct Token {
  std::string text;
  bool is_quoted = false;

  // Keywords are in any letter case.
  bool is(std::string_view word) const {
    return !is_quoted && text.size() == word.size() && normalized(text) == word;
  }
};

}  // namespace leasehold::formats
