#include "control/api/json/decoded.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace leasehold::api {

Json to_json(const std::optional<explain::Decoded>& message) {
  if (!message) return {};
  Json fields = Json::object();
  for (const explain::Decoded::Field& field : message->fields) fields[field.name] = field.value;
  return {{"type", message->type},
          {"xid", fmt::format("{:08x}", message->xid)},
          {"from", to_string(message->headers.from.address)},
          {"to", to_string(message->headers.to.address)},
          {"fields", std::move(fields)}};
}

}  // namespace leasehold::api
