#include "control/routes/change_json.h"

#include <nlohmann/json.hpp>

#include "control/config/parse.h"

namespace leasehold {
namespace {

using api::Json;
using api::Request;

constexpr size_t max_file_name_bytes = 4096;
constexpr auto removal_names =
    std::to_array<std::string_view>({"drain", "move", "refuse", "revoke"});

Json to_json(const Impact::Lease& lease, int64_t skew_s) {
  Json json{{"address", to_string(lease.leased.address)}};
  if (lease.leased.length != 0) json["prefix-length"] = lease.leased.length;
  json["mac"] = lease.mac ? Json(to_string(lease.mac)) : Json();
  json["host"] = lease.host.empty() ? Json() : Json(lease.host);
  json["ends"] = api::lease_time_json(lease.ends, skew_s);
  return json;
}

// It goes into errors, the log and the list of versions.
std::string file_name_of(const Request& request) {
  const std::string_view name = request.parameter("file").value_or("");
  const auto is_control = [](unsigned char letter) { return std::iscntrl(letter) != 0; };
  if (name.size() > max_file_name_bytes || std::ranges::any_of(name, is_control))
    throw api::HttpError(400, "file is not valid; give a name of one line and at most 4096 bytes");
  return std::string(name.empty() ? "the request" : name);
}

std::string text_in(const Request& request) {
  try {
    check_config_size(request.body.size(), "the body");
  } catch (const Error& error) {
    throw api::HttpError(413, error.what());
  }
  try {
    return config_text(request.body, "the body");
  } catch (const Error& error) {
    throw api::HttpError(400, error.what());
  }
}

}  // namespace

std::optional<Removal> removal_of(const api::Request& request) {
  const auto name = request.parameter("on-removal");
  if (!name) return std::nullopt;
  const auto* found = std::ranges::find(removal_names, *name);
  if (found == removal_names.end())
    throw api::HttpError(400, "on-removal is not valid; give drain, move, refuse or revoke");
  return static_cast<Removal>(found - removal_names.begin());
}

Proposal proposal_in(const Request& request) {
  return {text_in(request), file_name_of(request), "apply", removal_of(request)};
}

Json to_json(const Applied& applied, const Clock& clock) {
  const Impact& impact = applied.impact;
  Json leases = Json::array();
  for (const Impact::Lease& lease : impact.named) leases.push_back(to_json(lease, clock.skew()));
  return {{"config-version", applied.version},
          {"changed", applied.changed},
          {"on-removal", removal_names.at(static_cast<size_t>(applied.removal))},
          {"displaced", impact.displaced},
          {"stranded", impact.stranded},
          {"last-ends",
           impact.displaced != 0 ? api::lease_time_json(impact.last_end, clock.skew()) : Json()},
          {"leases", std::move(leases)},
          {"restored", impact.restored},
          {"warnings", applied.warnings}};
}

api::Handler refusable(std::function<Json(const api::Request&)> handler) {
  return [handler = std::move(handler)](const api::Request& request) {
    try {
      return api::json_response(handler(request));
    } catch (const Refused& refusal) {
      return api::json_response({{"error", refusal.what()}, {"reasons", refusal.reasons()}}, 409);
    } catch (const Stopping& stopping) {
      return api::error_response(503, stopping.what());
    }
  };
}

}  // namespace leasehold
