#pragma once

#include <string>

#include "control/formats/text_cursor.h"

namespace leasehold::formats {

// The tokens of dhcpd.conf(5) and dhcpd.leases(5), which share them: words, strings in quotes and
// punctuation, between white space and comments. Each call may throw Malformed.
class DhcpdLexer {
 public:
  // dhcpd writes neither a string over several lines nor a wrong escape, though it reads both. So
  // in a lease file they show corruption.
  enum class Author : uint8_t { person, dhcpd };

  DhcpdLexer(TextCursor& text, Author author) : text_(text), author_(author) {}

  // All of these first skip white space and comments.
  bool at_end();
  char peek();
  bool at_string() { return peek() == '"'; }
  // Takes `mark` if it comes next.
  bool takes(char mark);
  // A word, or one mark of punctuation.
  std::string_view bare_token();
  // The bytes between the quotes that come next.
  std::string string();

 private:
  char escaped_byte();

  TextCursor& text_;
  Author author_;
};

// As dhcpd writes a string.
std::string dhcpd_string(std::string_view bytes);

}  // namespace leasehold::formats
