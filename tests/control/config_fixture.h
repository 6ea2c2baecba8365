#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "control/config/parse.h"

namespace leasehold {

// Lines 1 to 4 of a file. What follows belongs to the subnet, unless it opens another table.
inline const std::string port_table = "[[port]]\ninterface = 'eth1'\n";
inline const std::string v4_file = port_table + "[[subnet]]\ncidr = '10.0.0.0/24'\n";
inline const std::string v6_file = port_table + "[[subnet]]\ncidr = 'fd00::/64'\n";

inline config::Config valid_config(const std::string& text) {
  config::ParsedConfig parsed = config::parse_config(text, "f.toml");
  EXPECT_THAT(parsed.errors, testing::IsEmpty()) << text;
  return std::move(parsed.config);
}

inline void expect_one_error(const std::string& text, unsigned line, const std::string& words) {
  using testing::AllOf, testing::HasSubstr, testing::StartsWith;
  const std::string place = "f.toml:" + std::to_string(line) + ": ";
  EXPECT_THAT(config::parse_config(text, "f.toml").errors,
              testing::ElementsAre(AllOf(StartsWith(place), HasSubstr(words), HasSubstr("; "))))
      << text.substr(0, 500);
}

}  // namespace leasehold
