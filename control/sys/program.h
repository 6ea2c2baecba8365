#pragma once

#include <chrono>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "base/error.h"

namespace leasehold::sys {

// How long a program may still take once it is told to stop.
inline constexpr std::chrono::milliseconds stop_grace{500};

// One run of another program, with no shell in between. It gets no capability, and can gain none.
struct Program {
  // It ran to its end, and did not exit 0.
  struct BadStatus : Error {
    using Error::Error;
  };

  std::vector<std::string> arguments;            // the first is looked up in PATH
  std::map<std::string, std::string> variables;  // over the server's own
  std::string input;

  // Throws Error, with the end of its standard error, unless it exits 0. At the timeout, or
  // stop_grace after `stop`, it is killed with its whole process group.
  void run(std::chrono::seconds timeout, const std::stop_token& stop) const;
};

}  // namespace leasehold::sys
