#pragma once

#include <string>
#include <variant>
#include <vector>

namespace leasehold {

struct Arguments {
  std::string config_file = "/etc/leasehold/leasehold.toml";
  bool preflight = false;
  // A trial, with no file.
  std::string interface;
  std::vector<std::string> pools;
  std::string data_dir;
  std::string socket;
};

// An exit code if there is nothing to run: after --help, or for wrong usage.
std::variant<Arguments, int> parse_arguments(int argc, char** argv);

}  // namespace leasehold
