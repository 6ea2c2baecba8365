#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace leasehold::formats {

// Why a record is not imported.
enum class Skip : uint8_t {
  ended,
  held,
  quarantined,
  no_client,
  not_a_lease,
  host,
  truncated,
  overlap,
  other_share
};

std::string_view to_string(Skip reason);
// The cause, and what to do about it.
std::string_view explanation(Skip reason);

struct Skipped {
  static constexpr size_t max_examples = 100;

  size_t count = 0;
  std::vector<std::string> examples;

  void add(std::string example) {
    if (++count <= max_examples) examples.push_back(std::move(example));
  }
};

using Skips = std::map<Skip, Skipped>;

}  // namespace leasehold::formats
