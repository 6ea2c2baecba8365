#include "control/daemon/change_json.h"

#include <nlohmann/json.hpp>

namespace leasehold {
namespace {

using api::Json;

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

}  // namespace

std::optional<Removal> removal_of(const api::Request& request) {
  const auto name = request.parameter("on-removal");
  if (!name) return std::nullopt;
  const auto* found = std::ranges::find(removal_names, *name);
  if (found == removal_names.end())
    throw api::HttpError(400, "on-removal is not valid; give drain, move, refuse or revoke");
  return static_cast<Removal>(found - removal_names.begin());
}

Json to_json(const Applied& applied, const Clock& clock) {
  const Impact& impact = applied.impact;
  Json leases = Json::array();
  for (const Impact::Lease& lease : impact.named) leases.push_back(to_json(lease, clock.skew()));
  return {{"config-version", applied.version},
          {"changed", applied.changed},
          {"on-removal", removal_names.at(static_cast<size_t>(applied.removal))},
          {"displaced", impact.displaced},
          {"last-ends",
           impact.displaced != 0 ? api::lease_time_json(impact.last_end, clock.skew()) : Json()},
          {"leases", std::move(leases)},
          {"restored", impact.restored},
          {"warnings", applied.warnings}};
}

bool is_dry_run(const api::Request& request) {
  const std::string_view text = request.parameter("dry-run").value_or("false");
  if (text == "true" || text == "false") return text == "true";
  throw api::HttpError(
      400, "dry-run \"" + to_printable(bytes_of(text)) + "\" is not valid; give true or false");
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
