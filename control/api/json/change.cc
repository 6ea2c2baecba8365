#include "control/api/json/change.h"

#include <nlohmann/json.hpp>

#include "control/api/parameters.h"
#include "control/config/parse.h"

namespace leasehold::api {
namespace {

constexpr size_t max_file_name_bytes = 4096;
constexpr size_t max_objects_listed = 1000;
constexpr auto removal_names =
    std::to_array<std::string_view>({"drain", "move", "refuse", "revoke"});

Json to_json(const server::Impact::Lease& lease, int64_t skew_s) {
  Json json{{"address", to_string(lease.leased.address)}};
  if (lease.leased.length != 0) json["prefix-length"] = lease.leased.length;
  json["mac"] = lease.mac ? Json(to_string(lease.mac)) : Json();
  json["host"] = lease.host.empty() ? Json() : Json(lease.host);
  json["ends"] = lease_time_json(lease.ends, skew_s);
  return json;
}

// It goes into errors, the log and the list of versions.
std::string file_name_of(const HttpRequest& request) {
  const std::string_view name = request.parameter("file").value_or("");
  const auto is_control = [](unsigned char letter) { return std::iscntrl(letter) != 0; };
  if (name.size() > max_file_name_bytes || std::ranges::any_of(name, is_control))
    throw HttpError(400, "file is not valid; give a name of one line and at most 4096 bytes");
  return std::string(name.empty() ? "the request" : name);
}

std::string config_text_in(const HttpRequest& request) {
  try {
    check_size(request.body.size(), "the body", config::config_file);
  } catch (const Error& error) {
    throw HttpError(413, error.what());
  }
  try {
    std::string text = decode_text(request.body, "the body");
    refuse_zero_bytes(text, "the body");
    return text;
  } catch (const Error& error) {
    throw HttpError(400, error.what());
  }
}

}  // namespace

std::optional<config::Removal> removal_of(const HttpRequest& request) {
  const auto name = request.parameter("on-removal");
  if (!name) return std::nullopt;
  const auto* found = std::ranges::find(removal_names, *name);
  if (found == removal_names.end())
    throw HttpError(400, "on-removal is not valid; give drain, move, refuse or revoke");
  return static_cast<config::Removal>(found - removal_names.begin());
}

server::CandidateConfig candidate_in(const HttpRequest& request) {
  return {config_text_in(request), file_name_of(request), "apply", removal_of(request), nullptr,
          terms_of(request)};
}

server::ChangeTerms terms_of(const HttpRequest& request) {
  return {request.author, is_set(request, "dry-run"), is_set(request, "confirm")};
}

Json outcome_json(const server::ApplyResult& applied, const Clock& clock,
                  const HttpRequest& request) {
  const server::Impact& impact = applied.impact;
  Json leases = Json::array();
  for (const server::Impact::Lease& lease : impact.named)
    leases.push_back(to_json(lease, clock.skew()));
  Json objects = Json::array();
  for (const auto& [action, object, detail] :
       std::span(applied.records).first(std::min(applied.records.size(), max_objects_listed)))
    objects.push_back({{"action", action}, {"object", object}, {"detail", text_or_null(detail)}});
  return {{"config-version", applied.version},
          {"changed", applied.changed},
          {"dry-run", is_set(request, "dry-run")},
          {"objects", std::move(objects)},
          {"object-count", applied.records.size()},
          {"on-removal", removal_names.at(static_cast<size_t>(applied.removal))},
          {"displaced", impact.displaced},
          {"stranded", impact.stranded},
          {"last-ends",
           impact.displaced != 0 ? lease_time_json(impact.last_end, clock.skew()) : Json()},
          {"leases", std::move(leases)},
          {"restored", impact.restored},
          {"warnings", applied.warnings}};
}

}  // namespace leasehold::api
