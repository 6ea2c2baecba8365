#include "control/routes/address_routes.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "control/api/lease_json.h"
#include "control/core/core.h"
#include "control/core/history.h"
#include "control/core/release.h"
#include "control/events/event_json.h"
#include "control/routes/address_json.h"
#include "control/routes/change_json.h"
#include "control/routes/parameters.h"

namespace leasehold {
namespace {

using api::HttpError;
using api::Json;
using api::Request;

// A router that answers ARP for a whole subnet has thousands.
constexpr size_t max_shown = 100;

Prefix leased_in(std::string_view text) {
  if (const auto address = Address::parse(text); address && *address) return {*address, 0};
  const auto prefix = Prefix::parse(text);
  if (prefix && !prefix->address.is_v4() && prefix->length != 0) return *prefix;
  throw invalid("address", text, "one address, or a delegated prefix such as fd00:1::/56");
}

// The empty name would select every lease that has none.
Subject subject_of(const Request& request) {
  const api::Fields& query = request.query;
  if (query.count("address") + query.count("mac") + query.count("host") != 1)
    throw HttpError(400, "give exactly one of address, mac and host");
  if (const auto text = request.parameter("address")) return leased_in(*text);
  if (const Mac mac = mac_in(request)) return mac;
  if (query.at("host").empty()) throw invalid("host", "", "a host's name");
  return query.at("host");
}

Json release_json(Core& core, const Request& request) {
  request.allow_only({"address", "mac", "host", "dry-run"});
  const Subject subject = subject_of(request);
  const bool dry_run = is_set(request, "dry-run");
  const int64_t skew_s = core.clock.skew();
  Json leases = Json::array();
  Json observations = Json::array();
  for (const Holding& holding : dry_run ? preview_release(core, subject) : release(core, subject)) {
    if (const auto row = holding.row()) leases.push_back(api::lease_json(*row, skew_s));
    if (holding.observation) observations.push_back(observation_json(*holding.observation, skew_s));
  }
  return {
      {"dry-run", dry_run}, {"leases", std::move(leases)}, {"observed", std::move(observations)}};
}

Json observed_json(const Core& core, const Request& request) {
  request.allow_only({"after", "limit"});
  const size_t limit = request.number("limit", 1, 100'000).value_or(1000);
  const std::string_view after_text = request.parameter("after").value_or("::");
  const auto after = Address::parse(after_text);
  if (!after) throw invalid("after", after_text, "the address in the last page's \"next\"");

  const std::vector<Observation> all = core.watch.observations();
  const std::span rest(std::ranges::upper_bound(all, *after, {}, &Observation::address), all.end());
  const std::span page = rest.first(std::min(limit, rest.size()));
  const int64_t skew_s = core.clock.skew();
  Json list = Json::array();
  for (const Observation& observation : page) list.push_back(observation_json(observation, skew_s));
  return {{"observed", std::move(list)},
          {"next", rest.size() > limit ? Json(to_string(page.back().address)) : Json()}};
}

// An address inside a leased prefix stands for that prefix.
Subject widened(const Core& core, Subject subject) {
  if (auto* leased = std::get_if<Prefix>(&subject); leased != nullptr && leased->length == 0)
    *leased = delegation_around(core, leased->address).value_or(*leased);
  return subject;
}

const Host* host_of(const Subject& subject, const Selector& selector, const Snapshot& snapshot) {
  const auto* mac = std::get_if<Mac>(&subject);
  return mac != nullptr ? snapshot.hosts->by_mac(*mac) : selector.host();
}

std::vector<Address> addresses_of(const Core& core, const Selector& selector, const Host* host) {
  if (selector.holder_keys().empty()) return {selector.addresses().front()};
  std::set<Address> addresses;
  for (const Holding& holding : holdings_of(core, selector)) addresses.insert(holding.address);
  if (host != nullptr) addresses.insert(host->addresses.begin(), host->addresses.end());
  return {addresses.begin(), addresses.end()};
}

void add_history(Json& json, const Core& core, const Selector& selector, size_t entries) {
  const History history = recent_history(
      core.store, [&](Change change) { return selector.covers(change); }, {.entries = entries},
      core.index.journal.ranges_without(selector.event_keys()));
  const events::EventWriter writer{core.store.stream(), core.clock.skew()};
  Json& list = json["history"] = Json::array();
  for (const auto& [seq, stamp, change] : history.entries)
    list.push_back(writer.event(seq, stamp, Change(change.data())));
  json["searched"] = {
      {"events", history.searched},
      {"since",
       history.searched != 0 ? Json(api::to_rfc3339(history.since.wall_ms / 1000)) : Json()},
      {"whole-journal", history.is_whole}};
}

Json show_json(const Core& core, const Request& request) {
  request.allow_only({"address", "mac", "host", "events"});
  const size_t events = request.number("events", 1, 1000).value_or(HistoryBounds().entries);
  const Subject subject = widened(core, subject_of(request));
  const auto edition = core.configurator.edition();
  const Snapshot& snapshot = edition->snapshot;
  const Selector selector(subject, snapshot);
  const Host* host = host_of(subject, selector, snapshot);
  const std::vector<Address> addresses = addresses_of(core, selector, host);
  const std::span shown(addresses.data(), std::min(max_shown, addresses.size()));

  const auto* leased = std::get_if<Prefix>(&subject);
  const uint8_t length = leased != nullptr ? leased->length : 0;
  Json list = Json::array();
  for (const Holding& holding : holdings_at(core, shown))
    list.push_back(standing_json(holding, length, snapshot, core.clock.skew()));
  Json json{{"host", host != nullptr ? Json(host->name) : Json()},
            {"addresses", std::move(list)},
            {"omitted", addresses.size() - shown.size()}};
  add_history(json, core, selector, events);

  const auto* name = std::get_if<std::string>(&subject);
  if (name != nullptr && host == nullptr && addresses.empty() && json["history"].empty()) {
    throw HttpError(404, fmt::format("\"{}\" is no address, MAC or known host; `leasectl hosts` "
                                     "lists the hosts",
                                     to_printable(bytes_of(*name))));
  }
  return json;
}

}  // namespace

void add_address_routes(api::Router& router, Core& core) {
  router.add("GET", "/v1/show",
             refusable([&](const Request& request) { return show_json(core, request); }));
  router.add("GET", "/v1/observed",
             refusable([&](const Request& request) { return observed_json(core, request); }));
  router.add("POST", "/v1/release",
             refusable([&](const Request& request) { return release_json(core, request); }));
}

}  // namespace leasehold
