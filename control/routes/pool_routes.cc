#include "control/routes/pool_routes.h"

#include <nlohmann/json.hpp>

#include "control/api/json.h"
#include "control/config/spelling.h"
#include "control/core/core.h"
#include "control/monitoring/pool_map.h"

namespace leasehold {
namespace {

using api::Json;

constexpr size_t default_maps = 12;
constexpr size_t max_maps = 100;

Json pool_json(const PoolUse& use) {
  const std::string& link = use.subnet->link->name;
  Json json{{"subnet", to_string(use.subnet->cidr)},
            {"link", link.empty() ? Json() : Json(link)},
            {"range", to_string(use.pool->range)},
            {"size", use.pool->size()}};
  for (const auto& [state, count] : use.by_state()) json[std::string(state)] = count;
  if (use.pool->kind() == Kind::prefix) json["delegated-length"] = use.pool->delegated_length;
  return json;
}

Json draining_json(const DrainSurvey::BySubnet& survey, int64_t skew_s, size_t limit = SIZE_MAX) {
  Json list = Json::array();
  for (const auto& [subnet, tally] : survey) {
    if (list.size() == limit) break;
    list.push_back({{"subnet", subnet.address ? Json(to_string(subnet)) : Json()},
                    {"retired", tally.retired},
                    {"range", to_string(tally.extent)},
                    {"leases", tally.leases},
                    {"until", api::lease_time_json(tally.until, skew_s)}});
  }
  return list;
}

Json pools_json(Core& core) {
  Json pools = Json::array();
  if (const auto edition = core.publisher.current()) {
    for (const PoolUse& use : pool_uses(*edition)) pools.push_back(pool_json(use));
  }
  return {{"pools", std::move(pools)},
          {"draining", draining_json(core.draining.take(), core.clock.skew())}};
}

Json map_json(const PoolMap& map) {
  return {{"cell-size", map.cell_size}, {"active", map.active},     {"draining", map.draining},
          {"declined", map.declined},   {"observed", map.observed}, {"reserved", map.reserved}};
}

// A filter is addresses that a pool's subnet has a part in, or else a piece of a name.
void keep_matching(std::vector<PoolUse>& uses, std::string_view filter) {
  const std::optional<Range> range = Range::parse(filter);
  const std::string piece = folded(filter);
  std::erase_if(uses, [&](const PoolUse& use) {
    if (range) return !range->overlaps(use.subnet->range) && !range->overlaps(use.pool->range);
    return !to_string(use.pool->range).starts_with(piece) &&
           folded(use.subnet->link->name).find(piece) == std::string::npos;
  });
}

double free_share(const PoolUse& use) {
  return static_cast<double>(use.free()) / static_cast<double>(use.pool->size());
}

Json maps_json(Core& core, const api::Request& request) {
  request.allow_only({"filter", "skip", "limit"});
  const size_t skip = request.number("skip", 0, UINT32_MAX).value_or(0);
  const size_t limit = request.number("limit", 1, max_maps).value_or(default_maps);
  const auto edition = core.publisher.current();
  if (!edition) throw api::HttpError(503, "the server is still starting; try again in a moment");

  std::vector<PoolUse> uses = pool_uses(*edition);
  const auto full = std::ranges::count(uses, uint64_t{0}, &PoolUse::free);
  if (const auto filter = request.parameter("filter")) keep_matching(uses, *filter);
  std::ranges::stable_sort(uses, {}, free_share);
  const auto rest = std::span(uses).subspan(std::min(skip, uses.size()));
  const auto page = rest.first(std::min(limit, rest.size()));

  const std::vector<PoolMap> maps = map_pools(core, edition->snapshot, page);
  Json pools = Json::array();
  for (size_t index = 0; index < page.size(); ++index)
    pools.emplace_back(pool_json(page[index]))["map"] = map_json(maps[index]);
  const DrainSurvey::BySubnet draining = core.draining.take();
  return {{"pools", std::move(pools)},
          {"matching", uses.size()},
          {"total", edition->snapshot.topology->pool_count},
          {"full", full},
          {"draining", draining_json(draining, core.clock.skew(), limit)},
          {"draining-subnets", draining.size()}};
}

}  // namespace

void add_pool_routes(api::Router& router, Core& core) {
  router.add("GET", "/v1/pools",
             [&](const api::Request&) { return api::json_response(pools_json(core)); });
  router.add("GET", "/v1/pools/maps", [&](const api::Request& request) {
    return api::json_response(maps_json(core, request));
  });
}

}  // namespace leasehold
