#include "tools/leasectl/command.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/api/client.h"

namespace leasehold::leasectl {

api::Json Invocation::get(std::string path, api::Fields query) const {
  const api::Response response =
      api::Client(socket).send({.path = std::move(path), .query = std::move(query)});
  api::Json answer = api::Json::parse(response.body, nullptr, false);
  if (answer.is_object() && response.ok()) return answer;
  if (answer.contains("error")) throw Error(answer["error"].get<std::string>());
  throw Error(fmt::format("{}: the answer (status {}) is not Leasehold's; check --socket", socket,
                          response.status));
}

}  // namespace leasehold::leasectl
