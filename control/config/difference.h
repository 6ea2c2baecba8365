#pragma once

#include "control/config/config.h"

namespace leasehold::config {

// One setting or table that differs between two configurations.
struct Difference {
  std::string where;   // "subnet 10.0.0.0/24, lease-time"
  std::string before;  // empty if it is new
  std::string after;   // empty if it is gone
};

// Of two valid texts. Tables are paired by what names them, so order and comments do not count.
std::vector<Difference> differences(std::string_view before, std::string_view after);

}  // namespace leasehold::config
