#include "control/routes/config_routes.h"

#include <nlohmann/json.hpp>

#include "control/config/difference.h"
#include "control/core/config_desk.h"
#include "control/routes/change_json.h"

namespace leasehold {
namespace {

using api::Json;
using api::Request;

constexpr size_t max_differences = 1000;

Proposal proposal_of(const Request& request) {
  request.allow_only({"file", "on-removal"});
  return proposal_in(request);
}

uint32_t version_of(const Request& request) {
  return static_cast<uint32_t>(request.number("version", 1, UINT32_MAX).value());
}

Json outcome_json(const Applied& applied, const Core& core, const ConfigDesk& desk) {
  Json json = to_json(applied, core.clock);
  json["needs-restart"] = desk.needs_restart(*applied.config);
  return json;
}

Json diff_json(const Proposal& proposal, const Core& core, const ConfigDesk& desk) {
  Json json = outcome_json(core.configurator.preview(proposal), core, desk);
  const auto in_force = archive::text(core.store, core.configurator.file_version());
  const std::vector<Difference> found = differences(in_force.value_or(""), proposal.text);
  json["change-count"] = found.size();
  Json& changes = json["changes"] = Json::array();
  for (const Difference& each : std::span(found).first(std::min(found.size(), max_differences))) {
    changes.push_back({{"where", each.where},
                       {"before", each.before.empty() ? Json() : Json(each.before)},
                       {"after", each.after.empty() ? Json() : Json(each.after)}});
  }
  return json;
}

Json versions_json(const Core& core) {
  Json versions = Json::array();
  for (const FileVersion& each : archive::versions(core.store)) {
    versions.push_back({{"version", each.version},
                        {"time", api::to_rfc3339(each.unix_time_s)},
                        {"file", each.file_name},
                        {"cause", each.cause},
                        {"current", each.version == core.configurator.file_version()}});
  }
  return {{"versions", std::move(versions)}};
}

std::string stored_text(const Core& core, uint32_t version) {
  std::optional<std::string> text = archive::text(core.store, version);
  if (!text)
    throw api::HttpError(404, "no file is stored as version " + std::to_string(version) +
                                  "; `leasectl versions` lists those that are");
  return std::move(*text);
}

api::Response text_response(const Core& core, uint32_t version) {
  return {.content_type = "application/toml", .body = stored_text(core, version)};
}

}  // namespace

void add_config_routes(api::Router& router, Core& core, ConfigDesk& desk) {
  router.add("GET", "/v1/config",
             [&](const Request&) { return text_response(core, core.configurator.file_version()); });
  router.add("PUT", "/v1/config", refusable([&](const Request& request) {
               return outcome_json(desk.apply(proposal_of(request)), core, desk);
             }));
  // However small the proposal, a diff parses the whole file that is in force.
  const auto one_diff = std::make_shared<std::mutex>();
  router.add("POST", "/v1/config/diff", refusable([&, one_diff](const Request& request) {
               const std::scoped_lock turn(*one_diff);
               return diff_json(proposal_of(request), core, desk);
             }));
  router.add("GET", "/v1/versions",
             [&](const Request&) { return api::json_response(versions_json(core)); });
  router.add("GET", "/v1/versions/{version}",
             [&](const Request& request) { return text_response(core, version_of(request)); });
  router.add("POST", "/v1/versions/{version}/rollback", refusable([&](const Request& request) {
               request.allow_only({"version", "on-removal"});
               stored_text(core, version_of(request));  // or 404
               return outcome_json(desk.rollback(version_of(request), removal_of(request)), core,
                                   desk);
             }));
}

}  // namespace leasehold
