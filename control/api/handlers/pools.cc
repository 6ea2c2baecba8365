#include <nlohmann/json.hpp>

#include "base/text.h"
#include "control/api/monitoring/pool_map.h"
#include "control/api/monitoring/reservation_use.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/api/search_text.h"
#include "control/http/json.h"
#include "control/server/server_view.h"

namespace leasehold::api {
namespace {

constexpr size_t default_maps = 12;
constexpr size_t max_maps = 100;

Json pool_json(const PoolUse& use) {
  Json json{{"subnet", to_string(use.subnet->cidr)},
            {"link", text_or_null(use.subnet->link->name)},
            {"range", to_string(use.pool->range)},
            {"size", use.pool->size()}};
  for (const auto& [state, count] : use.by_state()) json[std::string(state)] = count;
  if (use.pool->kind() == Kind::prefix) json["delegated-length"] = use.pool->delegated_length;
  if (use.pool->share != PairShare::all) json["share"] = name_of(use.pool->share);
  return json;
}

using Reservations = std::span<const ReservationUse::Reservation>;

auto count_leased(Reservations reservations) {
  return std::ranges::count(reservations, true, &ReservationUse::Reservation::is_leased);
}

Json reservations_json(const ReservationUse& use) {
  return {{"subnet", to_string(use.subnet->cidr)},
          {"link", text_or_null(use.subnet->link->name)},
          {"reserved", use.reservations.size()},
          {"leased", count_leased(use.reservations)}};
}

Json draining_json(const server::DrainStats::BySubnet& draining, int64_t skew_s,
                   size_t limit = SIZE_MAX) {
  Json list = Json::array();
  for (const auto& [subnet, tally] : draining) {
    for (const server::DrainStats::Run& run : *tally.runs) {
      if (list.size() == limit) return list;
      list.push_back({{"subnet", subnet.address ? Json(to_string(subnet)) : Json()},
                      {"retired", tally.retired},
                      {"range", to_string(run.range)},
                      {"leases", run.leases},
                      {"until", lease_time_json(run.until, skew_s)}});
    }
  }
  return list;
}

Json pools_json(const ServerView& server) {
  Json pools = Json::array();
  Json reservations = Json::array();
  if (const auto published = server.published()) {
    for (const PoolUse& use : pool_uses(*published)) pools.push_back(pool_json(use));
    for (ReservationUse& use : reservations_by_subnet(published->snapshot)) {
      mark_leased(server, use);
      reservations.push_back(reservations_json(use));
    }
  }
  return {{"pools", std::move(pools)},
          {"reservations", std::move(reservations)},
          {"draining", draining_json(server.draining(), server.clock().skew())}};
}

Json map_json(const PoolMap& map) {
  return {{"cell-size", map.cell_size}, {"active", map.active},     {"draining", map.draining},
          {"declined", map.declined},   {"observed", map.observed}, {"reserved", map.reserved}};
}

Json cells_json(Reservations rest) {
  const size_t cell_size = (rest.size() + PoolMap::max_cells - 1) / PoolMap::max_cells;
  Json cells = Json::array();
  while (!rest.empty()) {
    const Reservations cell = rest.first(std::min(cell_size, rest.size()));
    cells.push_back({{"range", to_string(Range{cell.front().address, cell.back().address})},
                     {"reserved", cell.size()},
                     {"leased", count_leased(cell)}});
    rest = rest.subspan(cell.size());
  }
  return cells;
}

// Addresses that a subnet has a part in, or else the start of a range or a piece of a link's name.
class PoolFilter {
 public:
  explicit PoolFilter(std::string_view text)
      : text_(normalized(text)), addresses_(Range::parse(text)), link_piece_(text_) {}

  bool passes(const Subnet& subnet, Range range) const {
    if (text_.empty()) return true;
    if (addresses_) return addresses_->overlaps(subnet.range) || addresses_->overlaps(range);
    return to_string(range).starts_with(text_) || link_piece_.is_in(normalized(subnet.link->name));
  }

 private:
  std::string text_;
  std::optional<Range> addresses_;
  NamePiece link_piece_;
};

double free_share(const PoolUse& use) {
  if (use.pool->size() == 0) return 0;
  return static_cast<double>(use.free()) / static_cast<double>(use.pool->size());
}

// A page that runs on from one list into the next.
struct PageCursor {
  template <class Item>
  std::span<Item> take(std::vector<Item>& items) {
    const size_t skipped = std::min(skip, items.size());
    const auto page = std::span(items).subspan(skipped, std::min(room, items.size() - skipped));
    skip -= skipped;
    room -= page.size();
    return page;
  }

  size_t skip;
  size_t room;
};

void add_pool_maps(Json& json, const ServerView& server, const server::PublishedSnapshot& published,
                   const PoolFilter& filter, PageCursor& cursor) {
  std::vector<PoolUse> uses = pool_uses(published);
  json["total"] = uses.size();
  json["full"] = std::ranges::count(uses, uint64_t{0}, &PoolUse::free);
  std::erase_if(uses,
                [&](const PoolUse& use) { return !filter.passes(*use.subnet, use.pool->range); });
  json["matching"] = uses.size();
  std::ranges::stable_sort(uses, {}, free_share);
  const std::span<const PoolUse> page = cursor.take(uses);
  const std::vector<PoolMap> maps = map_pools(server, published.snapshot, page);
  Json& list = json["pools"] = Json::array();
  for (size_t index = 0; index < page.size(); ++index)
    list.emplace_back(pool_json(page[index]))["map"] = map_json(maps[index]);
}

void add_reservation_maps(Json& json, const ServerView& server, const Snapshot& snapshot,
                          const PoolFilter& filter, PageCursor& cursor) {
  std::vector<ReservationUse> uses = reservations_by_subnet(snapshot);
  std::erase_if(uses, [&](const ReservationUse& use) {
    return !filter.passes(*use.subnet, use.subnet->range);
  });
  json["reservation-subnets"] = uses.size();
  Json& list = json["reservations"] = Json::array();
  for (ReservationUse& use : cursor.take(uses)) {
    mark_leased(server, use);
    list.emplace_back(reservations_json(use))["cells"] = cells_json(use.reservations);
  }
}

Json maps_json(const ServerView& server, const HttpRequest& request) {
  const size_t limit = request.number("limit", 1, max_maps).value_or(default_maps);
  PageCursor cursor{.skip = request.number("skip", 0, UINT32_MAX).value_or(0), .room = limit};
  const PoolFilter filter(request.parameter("filter").value_or(""));
  const auto published = published_by(server);

  Json json;
  add_pool_maps(json, server, *published, filter, cursor);
  add_reservation_maps(json, server, published->snapshot, filter, cursor);
  const server::DrainStats::BySubnet draining = server.draining();
  size_t ranges = 0;
  for (const auto& [subnet, tally] : draining) ranges += tally.runs->size();
  json["draining"] = draining_json(draining, server.clock().skew(), limit);
  json["draining-ranges"] = ranges;
  json["draining-subnets"] = draining.size();
  return json;
}

}  // namespace

HttpResponse get_pools(const ServerView& server, const HttpRequest& /*request*/) {
  return json_response(pools_json(server));
}

HttpResponse get_pool_maps(const ServerView& server, const HttpRequest& request) {
  return json_response(maps_json(server, request));
}

}  // namespace leasehold::api
