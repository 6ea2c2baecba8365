#include <nlohmann/json.hpp>

#include "base/text.h"
#include "control/api/monitoring/pool_map.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/http/json.h"
#include "control/server/server_view.h"

namespace leasehold::api {
namespace {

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

Json draining_json(const server::DrainStats::BySubnet& draining, int64_t skew_s,
                   size_t limit = SIZE_MAX) {
  Json list = Json::array();
  for (const auto& [subnet, tally] : draining) {
    if (list.size() == limit) break;
    list.push_back({{"subnet", subnet.address ? Json(to_string(subnet)) : Json()},
                    {"retired", tally.retired},
                    {"range", to_string(tally.extent)},
                    {"leases", tally.leases},
                    {"until", lease_time_json(tally.until, skew_s)}});
  }
  return list;
}

Json pools_json(const ServerView& server) {
  Json pools = Json::array();
  if (const auto published = server.published()) {
    for (const PoolUse& use : pool_uses(*published)) pools.push_back(pool_json(use));
  }
  return {{"pools", std::move(pools)},
          {"draining", draining_json(server.draining(), server.clock().skew())}};
}

Json map_json(const PoolMap& map) {
  return {{"cell-size", map.cell_size}, {"active", map.active},     {"draining", map.draining},
          {"declined", map.declined},   {"observed", map.observed}, {"reserved", map.reserved}};
}

// A filter is addresses that a pool's subnet has a part in, or else a piece of a name.
void keep_matching(std::vector<PoolUse>& uses, std::string_view filter) {
  const std::optional<Range> range = Range::parse(filter);
  const std::string piece = normalized(filter);
  std::erase_if(uses, [&](const PoolUse& use) {
    if (range) return !range->overlaps(use.subnet->range) && !range->overlaps(use.pool->range);
    return !to_string(use.pool->range).starts_with(piece) &&
           normalized(use.subnet->link->name).find(piece) == std::string::npos;
  });
}

double free_share(const PoolUse& use) {
  return static_cast<double>(use.free()) / static_cast<double>(use.pool->size());
}

Json maps_json(const ServerView& server, const HttpRequest& request) {
  const size_t skip = request.number("skip", 0, UINT32_MAX).value_or(0);
  const size_t limit = request.number("limit", 1, max_maps).value_or(default_maps);
  const auto published = published_by(server);

  std::vector<PoolUse> uses = pool_uses(*published);
  const auto full = std::ranges::count(uses, uint64_t{0}, &PoolUse::free);
  if (const auto filter = request.parameter("filter")) keep_matching(uses, *filter);
  std::ranges::stable_sort(uses, {}, free_share);
  const auto rest = std::span(uses).subspan(std::min(skip, uses.size()));
  const auto page = rest.first(std::min(limit, rest.size()));

  const std::vector<PoolMap> maps = map_pools(server, published->snapshot, page);
  Json pools = Json::array();
  for (size_t index = 0; index < page.size(); ++index)
    pools.emplace_back(pool_json(page[index]))["map"] = map_json(maps[index]);
  const server::DrainStats::BySubnet draining = server.draining();
  return {{"pools", std::move(pools)},
          {"matching", uses.size()},
          {"total", published->snapshot.topology->pool_count},
          {"full", full},
          {"draining", draining_json(draining, server.clock().skew(), limit)},
          {"draining-subnets", draining.size()}};
}

}  // namespace

HttpResponse get_pools(const ServerView& server, const HttpRequest& /*request*/) {
  return json_response(pools_json(server));
}

HttpResponse get_pool_maps(const ServerView& server, const HttpRequest& request) {
  return json_response(maps_json(server, request));
}

}  // namespace leasehold::api
