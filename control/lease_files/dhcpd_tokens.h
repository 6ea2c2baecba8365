#pragma once

#include "control/lease_files/reading.h"

namespace leasehold {

// The words, strings and marks of dhcpd's lease file. Each call may throw Malformed.
class DhcpdTokens {
 public:
  explicit DhcpdTokens(LeaseReading& reading) : reading_(reading) {}

  bool at_end();
  // Takes `mark` if it comes next.
  bool takes(char mark);
  void expect(char mark);
  std::string_view word();
  // In lower case, with dashes.
  std::string keyword();
  // A string in quotes, or bytes in hex.
  Buffer data();
  bool at_string() { return peek() == '"'; }

  // Up to the semicolon, which must be on this line: a lost one must not hide the next statement.
  void skip_statement();
  // Up to the end of the block in braces, or to a semicolon that comes first.
  void skip_declaration();

 private:
  char peek();
  Buffer string();
  uint8_t escaped_byte();
  void skip_token();
  [[noreturn]] void reject_next(std::string_view wanted);

  LeaseReading& reading_;
};

}  // namespace leasehold
