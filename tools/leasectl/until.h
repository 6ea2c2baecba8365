#pragma once

#include <chrono>

#include "tools/leasectl/command.h"

namespace leasehold::leasectl {

// Tells a command that watches when to wind up: after its --for, or at SIGINT or SIGTERM.
class Until {
 public:
  static Parameter parameter();

  explicit Until(const Invocation& invocation);

  bool has_come() const;

 private:
  std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::time_point::max();
};

}  // namespace leasehold::leasectl
