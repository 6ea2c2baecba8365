#pragma once

#include <vector>

#include "control/api/framing.h"
#include "control/api/json.h"

namespace leasehold::leasectl {

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_usage = 2;

struct Parameter {
  // `repeated` is a list that takes one value each time, so that positional arguments may follow.
  enum class Kind : uint8_t { value, optional_value, list, repeated, flag };

  std::string name;  // "--mac" is an option; "file" is a positional argument, which is required
  std::string placeholder;
  std::string help;
  bool (*is_valid)(std::string_view) = nullptr;  // a value that fails it is wrong usage
  Kind kind =
      Kind::value;  // `optional_value` is for a positional argument; a flag's value is "true"
};

template <class Value>
bool is_valid(std::string_view text) {
  return Value::parse(text).has_value();
}

bool is_number(std::string_view text);

// What the user asked for.
struct Invocation {
  std::string socket;  // or a URL
  std::string token_file;
  std::string ca_file;
  bool json = false;
  api::Fields arguments;  // those that were given, by name without the dashes
  std::map<std::string, std::vector<std::string>> lists;

  // The response, whatever its status. See api::Client.
  api::Response exchange(api::Request request, api::Duration patience,
                         const api::BodyReceiver& receive = {}) const;
  // These throw Error with the server's words unless they succeed.
  // With a receiver, a good answer goes there as it arrives.
  api::Json send(const api::Request& request, const api::BodyReceiver& receive = {}) const;
  api::Json get(std::string path, api::Fields query = {}) const;
  std::string get_text(std::string path, api::Fields query) const;

  // Throws the Error for an answer that no Leasehold gives.
  [[noreturn]] void reject_answer(unsigned status) const;
};

struct Command {
  std::string name;  // two words make a subcommand
  std::string summary;
  std::vector<Parameter> parameters;
  int (*run)(const Invocation&);  // returns the exit code, or throws Error
};

// Each is in the file of its name.
Command status_command();
Command leases_command();
Command events_command();
Command pools_command();
Command check_command();
Command explain_command();
Command trace_command();
Command shadow_command();
Command import_config_command();
std::vector<Command> address_commands();
std::vector<Command> backup_commands();
std::vector<Command> cluster_commands();
std::vector<Command> config_commands();
std::vector<Command> host_commands();

// In the order of the help.
std::vector<Command> all_commands();

}  // namespace leasehold::leasectl
