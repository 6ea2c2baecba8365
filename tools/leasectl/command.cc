#include "tools/leasectl/command.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/api/client.h"

namespace leasehold::leasectl {

std::vector<Command> all_commands() {
  std::vector<Command> commands{status_command(), leases_command(), pools_command(),
                                check_command()};
  for (const auto& group : {config_commands(), host_commands()})
    commands.insert(commands.end(), group.begin(), group.end());
  return commands;
}

bool is_number(std::string_view text) {
  return !text.empty() && text.size() < 20 &&
         text.find_first_not_of("0123456789") == std::string_view::npos;
}

api::Json Invocation::get(std::string path, api::Fields query) const {
  return send({.path = std::move(path), .query = std::move(query)});
}

api::Json Invocation::send(const api::Request& request) const {
  const api::Response response = api::Client(socket).send(request);
  api::Json answer = api::Json::parse(response.body, nullptr, false);
  if (answer.is_object() && response.ok()) return answer;
  if (answer.contains("error")) throw Error(answer["error"].get<std::string>());
  throw Error(fmt::format("{}: the answer (status {}) is not Leasehold's; check --socket", socket,
                          response.status));
}

}  // namespace leasehold::leasectl
