#pragma once

#include <source_location>

#include "base/bytes.h"

namespace leasehold::fuzz {

// Each fuzzer defines these two. An exception that leaves run() is a finding.
void run(Bytes input);
std::vector<Buffer> seeds();

// Ends the run with a finding, unless `holds`.
void require(bool holds, std::source_location where = std::source_location::current());

// Takes a choice off the front of the input. Past the end, each is 0.
inline uint8_t take_byte(Bytes& input) {
  if (input.empty()) return 0;
  const uint8_t byte = input.front();
  input = input.subspan(1);
  return byte;
}

// A seed whose first byte chooses the parser.
template <class Choice>
Buffer seed_for(Choice choice, std::string_view rest) {
  Buffer seed(1 + rest.size(), static_cast<uint8_t>(choice));
  rest.copy(reinterpret_cast<char*>(seed.data() + 1), rest.size());
  return seed;
}

// Of a path below the top of the source tree.
std::string read_source(const std::string& path);

}  // namespace leasehold::fuzz
