#include "tools/leasectl/command.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/api/client.h"
#include "control/api/token.h"
#include "tools/leasectl/lease_files.h"

namespace leasehold::leasectl {
namespace {

constexpr std::chrono::minutes time_to_read{1};
// A change is answered once it is in force, and may have to queue behind other large ones.
constexpr std::chrono::minutes time_to_change{30};

api::Endpoint endpoint_of(const Invocation& invocation) {
  auto endpoint = api::Endpoint::parse(invocation.socket);
  if (!endpoint) throw Error("--socket is not a valid URL; write it like https://HOST:PORT");
  if (!endpoint->tls && !invocation.ca_file.empty())
    throw Error("--ca-file is for TLS, which http:// does not use; write https://");
  endpoint->ca_file = invocation.ca_file;
  return *endpoint;
}

[[noreturn]] void fail(const Invocation& invocation, const api::Response& response) {
  const api::Json answer = api::Json::parse(response.body, nullptr, false);
  if (answer.contains("error") && answer["error"].is_string())
    throw Error(answer["error"].get<std::string>());
  invocation.reject_answer(response.status);
}

}  // namespace

std::vector<Command> all_commands() {
  std::vector<Command> commands{status_command(), leases_command(),  events_command(),
                                pools_command(),  explain_command(), trace_command(),
                                check_command(),  shadow_command(),  import_config_command()};
  for (const auto& group : {address_commands(), config_commands(), cluster_commands(),
                            host_commands(), backup_commands(), lease_file_commands()})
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

api::Response Invocation::exchange(api::Request request, api::Duration patience,
                                   const api::BodyReceiver& receive) const {
  if (socket.find("://") == std::string::npos)
    return api::Client(socket, patience).send(request, receive);
  const api::Endpoint endpoint = endpoint_of(*this);
  // A proxy may serve the API under a path.
  request.path.insert(0, endpoint.path, 0, endpoint.path.find_last_not_of('/') + 1);
  if (!token_file.empty())
    request.headers["authorization"] = "Bearer " + api::read_token(token_file);
  return api::Client(endpoint, patience).send(request, receive);
}

api::Json Invocation::send(const api::Request& request, const api::BodyReceiver& receive) const {
  const api::Response response =
      exchange(request, request.method == "GET" ? time_to_read : time_to_change, receive);
  if (receive && response.ok()) return {};
  if (!response.ok()) fail(*this, response);
  api::Json answer = api::Json::parse(response.body, nullptr, false);
  if (!answer.is_object()) reject_answer(response.status);
  return answer;
}

std::string Invocation::get_text(std::string path, api::Fields query) const {
  api::Response response =
      exchange({.path = std::move(path), .query = std::move(query)}, time_to_read);
  if (!response.ok()) fail(*this, response);
  return std::move(response.body);
}

void Invocation::reject_answer(unsigned status) const {
  throw Error(
      fmt::format("{}: the answer (status {}) is not Leasehold's; check --socket", socket, status));
}

}  // namespace leasehold::leasectl
