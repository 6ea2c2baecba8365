#include <nlohmann/json.hpp>

#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/server/leases/history.h"
#include "control/services/events/lease_event.h"

namespace leasehold::api {

HttpResponse get_changes(const ServerView& server, const HttpRequest& request) {
  const size_t limit = request.number("limit", 1, 10'000).value_or(50);
  const std::optional<std::string_view> host = request.parameter("host");
  const std::optional<std::string_view> author = request.parameter("author");
  const auto is_wanted = [&](Change change) {
    return change.type() == Event::changed &&
           (!host || text_of(change.attribute(Attribute::host)) == *host) &&
           (!author || text_of(change.attribute(Attribute::author)) == *author);
  };
  // They are the events without an address.
  const server::IndexKey key = host ? server::key_of_host(*host) : server::key_of(Address());
  const server::History history = server::recent_history(
      server.store(), is_wanted, {.entries = limit}, server.events_without({&key, 1}));

  const services::EventFactory factory{server.store().stream(), server.clock().skew()};
  Json list = Json::array();
  for (auto each = history.entries.rbegin(); each != history.entries.rend(); ++each)
    list.push_back(to_json(factory.change(each->seq, each->stamp, Change(each->change.data()))));
  return json_response(
      {{"changes", std::move(list)},
       {"since", history.searched != 0 ? Json(to_rfc3339(history.since.wall_ms / 1000)) : Json()}});
}

}  // namespace leasehold::api
