#include "control/server/leases/release.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/api/json/address.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/services/events/lease_json.h"

namespace leasehold::api {
namespace {

// 10.0.1.0/2 is a /24 that has lost a digit, and does not mean a quarter of all addresses.
Range range_in(std::string_view text) {
  const auto range = Range::parse(text);
  const auto prefix = Prefix::parse(text);
  if (range && (!prefix || prefix->address == range->first)) return *range;
  throw invalid("range", text,
                "FIRST-LAST such as 10.0.0.100-10.0.0.199, or a prefix with no host bits set");
}

server::Selection selection_in(const HttpRequest& request) {
  constexpr std::array names{"address", "mac", "host", "subnet", "range"};
  if (std::ranges::count_if(names, [&](auto name) { return request.query.contains(name); }) != 1)
    throw HttpError(400, "give exactly one of address, mac, host, subnet and range");
  if (const auto subnet = subnet_in(request)) return server::WholeSubnet{*subnet};
  if (const auto text = request.parameter("range")) return range_in(*text);
  return key_in(request);
}

Json selected_json(const server::Selected& selected, bool dry_run, int64_t skew_s) {
  Json leases = Json::array();
  Json observations = Json::array();
  for (const server::AddressRecord& record : selected.listed) {
    if (const auto row = record.row()) leases.push_back(services::lease_json(*row, skew_s));
    if (record.observation) observations.push_back(observation_json(*record.observation, skew_s));
  }
  const size_t omitted =
      selected.held.size() + selected.observed.size() - leases.size() - observations.size();
  return {{"dry-run", dry_run},
          {"leases", std::move(leases)},
          {"observed", std::move(observations)},
          {"omitted", omitted}};
}

// "3 active, 1 observed"
std::string detail_of(const Json& counts) {
  std::string text;
  for (const auto& [kind, count] : counts.items()) {
    if (count != 0)
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count.get<size_t>(), kind);
  }
  return text;
}

}  // namespace

HttpResponse release(ServerControl& server, const HttpRequest& request) {
  const server::ReleaseRequest wanted{selection_in(request), is_set(request, "dry-run"),
                                      is_set(request, "confirm")};
  const server::Selected ended = server.release(wanted);
  Json json = selected_json(ended, wanted.dry_run, server.clock().skew());
  json["counts"] = {{"active", ended.count(State::active)},
                    {"draining", ended.count(State::draining)},
                    {"declined", ended.count(State::declined)},
                    {"observed", ended.observed.size()}};
  if (!wanted.dry_run && !(ended.held.empty() && ended.observed.empty()))
    server.record(request.author, "released", object_of(wanted.selection),
                  detail_of(json["counts"]));
  json["needs-confirmation"] = server::needs_confirmation(wanted.selection, ended);
  return json_response(json);
}

HttpResponse move_leases(ServerControl& server, const HttpRequest& request) {
  const server::MoveRequest wanted{selection_in(request), is_set(request, "dry-run")};
  const server::MoveResult done = server.move(wanted);
  if (!wanted.dry_run && !done.moved.held.empty()) {
    server.record(request.author, "moved", object_of(wanted.selection),
                  fmt::format("{} draining", done.moved.held.size()));
  }
  Json json = selected_json(done.moved, wanted.dry_run, server.clock().skew());
  json.erase("observed");
  json["counts"] = {{"moved", done.moved.held.size()},
                    {"moved-before", done.moved_before},
                    {"active", done.active}};
  return json_response(json);
}

}  // namespace leasehold::api
