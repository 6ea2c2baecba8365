#pragma once

#include <cstddef>

// What one file, or one request, may hold. Each keeps a small input from taking much memory or
// time.

namespace leasehold::config::limits {

inline constexpr size_t file_mib = 128;  // with all that it includes
inline constexpr unsigned include_depth = 8;
inline constexpr size_t tables = 2'000'000;
inline constexpr size_t values = 12'000'000;
// toml++ takes quadratic time in the dotted keys and nested headers of what it is given.
inline constexpr size_t dots_in_a_table = 50'000;
inline constexpr size_t subnets = 250'000;
inline constexpr size_t hosts = 2'000'000;
inline constexpr size_t items_of_a_host = 256;  // in each of its lists
// A host's prefix stands for up to 256.
inline constexpr size_t reserved_addresses = 4'000'000;
inline constexpr size_t options_in_a_table = 256;
// Every subnet and pool has a copy of those that it inherits.
inline constexpr size_t options_mib = 256;

}  // namespace leasehold::config::limits
