#include <mutex>
#include <nlohmann/json.hpp>

#include "control/api/entity_tags.h"
#include "control/api/json/change.h"
#include "control/api/routes.h"
#include "control/config/difference.h"
#include "control/server/versions/config_store.h"

namespace leasehold::api {
namespace {

constexpr size_t max_differences = 1000;

uint32_t version_of(const HttpRequest& request) {
  return static_cast<uint32_t>(request.number("version", 1, UINT32_MAX).value());
}

Json file_outcome_json(const server::ApplyResult& applied, const ServerView& server,
                       const HttpRequest& request) {
  Json json = outcome_json(applied, server.clock(), request);
  json["needs-restart"] = applied.needs_restart;
  return json;
}

HttpResponse apply_file(server::CandidateConfig candidate, ServerControl& server,
                        const HttpRequest& request) {
  candidate.terms.precondition = [&] {
    check_conditions(request, version_tag(server.file_version()));
  };
  const server::ApplyResult result = server.apply(candidate);
  HttpResponse response = json_response(file_outcome_json(result, server, request));
  if (!result.changed || candidate.terms.is_dry_run) return response;
  return with_tag(std::move(response), version_tag(result.version));
}

Json diff_json(const ServerView& server, const HttpRequest& request) {
  const server::CandidateConfig candidate = candidate_in(request);
  Json json = file_outcome_json(server.preview(candidate), server, request);
  json["dry-run"] = true;
  const auto in_force = server::config_store::text(server.store(), server.file_version());
  const std::vector<config::Difference> found =
      config::differences(in_force.value_or(""), candidate.text);
  json["change-count"] = found.size();
  Json& changes = json["changes"] = Json::array();
  for (const config::Difference& each :
       std::span(found).first(std::min(found.size(), max_differences))) {
    changes.push_back({{"where", each.where},
                       {"before", each.before.empty() ? Json() : Json(each.before)},
                       {"after", each.after.empty() ? Json() : Json(each.after)}});
  }
  return json;
}

Json versions_json(const ServerView& server) {
  Json versions = Json::array();
  for (const server::FileVersion& each : server::config_store::versions(server.store())) {
    versions.push_back({{"version", each.version},
                        {"time", to_rfc3339(each.unix_time_s)},
                        {"file", each.file_name},
                        {"cause", each.cause},
                        {"author", text_or_null(each.author)},
                        {"current", each.version == server.file_version()}});
  }
  return {{"versions", std::move(versions)}};
}

std::string stored_text(const ServerView& server, uint32_t version) {
  std::optional<std::string> text = server::config_store::text(server.store(), version);
  if (!text)
    throw HttpError(404, "no file is stored as version " + std::to_string(version) +
                             "; `leasectl versions` lists those that are");
  return std::move(*text);
}

HttpResponse text_response(const ServerView& server, uint32_t version) {
  return with_tag({.content_type = "application/toml", .body = stored_text(server, version)},
                  version_tag(version));
}

}  // namespace

HttpResponse get_config(const ServerView& server, const HttpRequest& /*request*/) {
  return text_response(server, server.file_version());
}

HttpResponse put_config(ServerControl& server, const HttpRequest& request) {
  return apply_file(candidate_in(request), server, request);
}

// One at a time: however small the candidate, a diff parses the whole file that is in force.
HttpResponse diff_config(const ServerView& server, const HttpRequest& request) {
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  return json_response(diff_json(server, request));
}

HttpResponse get_versions(const ServerView& server, const HttpRequest& /*request*/) {
  return json_response(versions_json(server));
}

HttpResponse get_version(const ServerView& server, const HttpRequest& request) {
  return text_response(server, version_of(request));
}

HttpResponse roll_back(ServerControl& server, const HttpRequest& request) {
  const uint32_t version = version_of(request);
  return apply_file({.text = stored_text(server, version),
                     .file_name = server::config_store::file_name(server.store(), version),
                     .cause = "rollback to " + std::to_string(version),
                     .removal = removal_of(request),
                     .terms = terms_of(request)},
                    server, request);
}

}  // namespace leasehold::api
