#pragma once

#include <vector>

#include "control/api/json.h"

namespace leasehold::leasectl {

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_usage = 2;

struct Parameter {
  std::string name;  // "--mac" is an option; "file" is a positional argument, which is required
  std::string placeholder;
  std::string help;
  bool (*is_valid)(std::string_view) = nullptr;  // a value that fails it is wrong usage
};

// What the user asked for.
struct Invocation {
  std::string socket;
  bool json = false;
  api::Fields arguments;  // those that were given, by name without the dashes

  // Throws Error with the server's words unless it succeeds.
  api::Json get(std::string path, api::Fields query = {}) const;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;
  int (*run)(const Invocation&);  // returns the exit code, or throws Error
};

// Each is in the file of its name.
Command status_command();
Command leases_command();
Command pools_command();
Command check_command();

// In the order of the help.
inline std::vector<Command> all_commands() {
  return {status_command(), leases_command(), pools_command(), check_command()};
}

}  // namespace leasehold::leasectl
