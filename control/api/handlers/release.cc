#include "control/server/leases/release.h"

#include <nlohmann/json.hpp>

#include "control/api/json/address.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/services/events/lease_json.h"

namespace leasehold::api {
namespace {

Json release_json(ServerControl& server, const HttpRequest& request) {
  const server::LookupKey key = key_in(request);
  const bool dry_run = is_set(request, "dry-run");
  const int64_t skew_s = server.clock().skew();
  Json leases = Json::array();
  Json observations = Json::array();
  for (const server::AddressRecord& record :
       dry_run ? server::preview_release(server, key) : server.release(key)) {
    if (const auto row = record.row()) leases.push_back(services::lease_json(*row, skew_s));
    if (record.observation) observations.push_back(observation_json(*record.observation, skew_s));
  }
  return {
      {"dry-run", dry_run}, {"leases", std::move(leases)}, {"observed", std::move(observations)}};
}

}  // namespace

HttpResponse release(ServerControl& server, const HttpRequest& request) {
  return json_response(release_json(server, request));
}

}  // namespace leasehold::api
