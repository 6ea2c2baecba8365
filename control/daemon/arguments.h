#pragma once

#include <string>
#include <variant>
#include <vector>

#include "control/config/parse.h"

namespace leasehold::daemon {

inline constexpr const char* default_config_file = "/etc/leasehold/leasehold.toml";

struct Arguments {
  std::string config_file = default_config_file;
  bool preflight = false;
  // To try it without a configuration file.
  std::string interface;
  std::vector<std::string> pools;
  std::string data_dir;
  std::string socket;
};

// An exit code if there is nothing to run: after --help, or for wrong usage.
std::variant<Arguments, int> parse_arguments(int argc, char** argv);

}  // namespace leasehold::daemon
