#pragma once

#include <vector>

#include "control/http/client.h"
#include "control/http/framing.h"
#include "control/http/json.h"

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
bool is_name(std::string_view text);

// Prints the advice, and returns exit_usage.
int wrong_usage(std::string_view advice);

// What the user asked for.
struct Invocation {
  mutable std::string socket;  // or a URL; after a standby's pointer, that of the active node
  std::string token_file;
  std::string ca_file;
  bool json = false;
  http::Fields arguments;  // those that were given, by name without the dashes
  std::map<std::string, std::vector<std::string>> lists;
  mutable bool has_followed = false;

  // The response, whatever its status. See http::HttpClient.
  http::HttpResponse exchange(http::HttpRequest request, http::Duration timeout,
                              const http::BodyReceiver& receive = {}) const;
  // These throw Error with the server's words unless they succeed.
  // With a receiver, a good answer goes there as it arrives. If a standby refuses the request, it
  // goes to the active node, and so do all later ones.
  Json send(const http::HttpRequest& request, const http::BodyReceiver& receive = {}) const;
  Json get(std::string path, http::Fields query = {}) const;
  std::string get_text(std::string path, http::Fields query) const;

  // Throws the Error for an answer that no Leasehold gives.
  [[noreturn]] void reject_answer(unsigned status) const;
};

struct Command {
  std::string name;  // two words make a subcommand
  std::string summary;
  std::vector<Parameter> parameters;
  int (*run)(const Invocation&);  // returns the exit code, or throws Error
};

}  // namespace leasehold::leasectl
