#include "control/api/handlers/refused.h"

#include <nlohmann/json.hpp>

#include "control/api/json/decision.h"
#include "control/api/routes.h"
#include "control/server/decisions/decision_memory.h"
#include "control/server/server_view.h"

namespace leasehold::api {
namespace {

// Its host has been put on the profile `disk` since.
bool needs_no_file(const server::Refused& entry, const Snapshot& snapshot) {
  if (entry.kind != server::Refused::Kind::no_boot_file) return false;
  const Host* host =
      snapshot.host_of(entry.latest->mac, host_id(text_of(entry.latest->text(DecisionText::host))));
  const BootProfile* profile = host != nullptr ? snapshot.topology->profile(host->boot) : nullptr;
  return profile != nullptr && profile->is_disk;
}

Json refused_json(const server::Refused& entry) {
  Json json = decision_json(entry.latest);
  json["kind"] = to_string(entry.kind);
  json["count"] = entry.count;
  json["first-seen"] = to_rfc3339(entry.first_seen_ms / 1000);
  return json;
}

std::vector<server::Refused> open_entries(const ServerView& server) {
  const auto published = server.in_force();
  std::vector<server::Refused> all = server.decisions().refused(server.clock().wall_ms());
  std::erase_if(all, [&](const auto& entry) { return needs_no_file(entry, published->snapshot); });
  return all;
}

}  // namespace

Json refused_among(const ServerView& server,
                   const std::function<bool(const server::Decision&)>& is_wanted) {
  Json list = Json::array();
  for (const server::Refused& entry : open_entries(server)) {
    if (is_wanted(*entry.latest)) list.push_back(refused_json(entry));
  }
  return list;
}

HttpResponse get_refused(const ServerView& server, const HttpRequest& request) {
  const size_t limit = request.number("limit", 1, 100'000).value_or(100);
  const std::vector<server::Refused> all = open_entries(server);
  const std::span shown(all.data(), std::min(limit, all.size()));
  Json list = Json::array();
  for (const server::Refused& entry : shown) list.push_back(refused_json(entry));
  return json_response({{"refused", std::move(list)},
                        {"omitted", all.size() - shown.size()},
                        {"missed", server.decisions().missed()},
                        {"serving", server.is_serving()}});
}

}  // namespace leasehold::api
