#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "control/api/handlers/refused.h"
#include "control/api/json/address.h"
#include "control/api/json/change.h"
#include "control/api/json/decision.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/server/decisions/last_decisions.h"
#include "control/server/server_view.h"
#include "control/services/events/lease_event.h"

namespace leasehold::api {
namespace {

// A router that answers ARP for a whole subnet has thousands.
constexpr size_t max_shown = 100;

Json observed_json(const ServerView& server, const HttpRequest& request) {
  const size_t limit = request.number("limit", 1, 100'000).value_or(1000);
  const std::string_view after_text = request.parameter("after").value_or("::");
  const auto after = Address::parse(after_text);
  if (!after) throw invalid("after", after_text, "the address in the last page's \"next\"");

  const std::vector<server::Observation> all = server.neighbours().observations();
  const std::span rest(std::ranges::upper_bound(all, *after, {}, &server::Observation::address),
                       all.end());
  const std::span page = rest.first(std::min(limit, rest.size()));
  const int64_t skew_s = server.clock().skew();
  Json list = Json::array();
  for (const server::Observation& observation : page)
    list.push_back(observation_json(observation, skew_s));
  return {{"observed", std::move(list)},
          {"next", rest.size() > limit ? Json(to_string(page.back().address)) : Json()}};
}

// An address inside a leased prefix stands for that prefix.
server::LookupKey widened(const ServerView& server, server::LookupKey key) {
  if (auto* leased = std::get_if<Prefix>(&key); leased != nullptr && leased->length == 0)
    *leased = server::delegation_around(server, leased->address).value_or(*leased);
  return key;
}

const Host* host_of(const server::LookupKey& key, const server::Selector& selector,
                    const Snapshot& snapshot) {
  const auto* mac = std::get_if<Mac>(&key);
  return mac != nullptr ? snapshot.hosts->by_mac(*mac) : selector.host();
}

std::vector<Address> addresses_of(const ServerView& server, const server::Selector& selector,
                                  const Host* host) {
  if (selector.holder_keys().empty()) return {selector.addresses().front()};
  std::set<Address> addresses;
  for (const server::AddressRecord& record : server::records_of(server, selector))
    addresses.insert(record.address);
  if (host != nullptr) addresses.insert(host->addresses.begin(), host->addresses.end());
  return {addresses.begin(), addresses.end()};
}

Json profile_name(ProfileId id, const Snapshot& snapshot) {
  const BootProfile* profile = snapshot.topology->profile(id);
  return profile != nullptr ? Json(profile->name) : Json();
}

uint64_t machine_of(Change change) {
  const Slot slot = Slot::from(change);
  return slot.mac ? slot.mac_bits() : slot.id;
}

// Of an address, they are those of its last holder.
server::LastDecisions decisions_of(const ServerView& server, const server::LookupKey& key,
                                   const Host* host, std::span<const server::AddressRecord> records,
                                   server::History history) {
  server::LastDecisions remembered;
  if (const auto* mac = std::get_if<Mac>(&key)) {
    remembered = server.decisions().of_machine(mac->bits());
    std::erase_if(history.entries, [&](const auto& event) {
      return Change(event.change.data()).head().mac != *mac;
    });
  } else if (std::holds_alternative<Prefix>(key)) {
    const auto row = records.front().row();
    const uint64_t holder = row ? machine_of(*row) : 0;
    remembered = server.decisions().of_machine(holder);
    std::erase_if(history.entries, [&](const auto& event) {
      return machine_of(Change(event.change.data())) != holder;
    });
  } else if (host != nullptr) {
    remembered = server.decisions().of_host(*host);
  }
  return server::completed(std::move(remembered), history, server);
}

// A machine's last request may be one that was served in the other family.
Json refused_of(const ServerView& server, const server::LookupKey& key, const Host* host,
                std::span<const server::AddressRecord> records) {
  return refused_among(server, [&](const server::Decision& decision) {
    if (const auto* mac = std::get_if<Mac>(&key)) return decision.mac == *mac;
    if (std::holds_alternative<Prefix>(key)) {
      const auto row = records.front().row();
      return row && decision.machine == machine_of(*row);
    }
    return host != nullptr && (text_of(decision.text(DecisionText::host)) == host->name ||
                               std::ranges::count(host->macs, decision.mac) != 0);
  });
}

void add_history(Json& json, const ServerView& server, const server::History& history) {
  const services::EventFactory factory{server.store().stream(), server.clock().skew()};
  Json& list = json["history"] = Json::array();
  for (const auto& [seq, stamp, change] : history.entries)
    list.push_back(to_json(factory.change(seq, stamp, Change(change.data()))));
  json["searched"] = {
      {"events", history.searched},
      {"since", history.searched != 0 ? Json(to_rfc3339(history.since.wall_ms / 1000)) : Json()},
      {"whole-journal", history.is_whole}};
}

Json show_json(const ServerView& server, const HttpRequest& request) {
  const size_t events = request.number("events", 1, 1000).value_or(server::HistoryBounds().entries);
  const server::LookupKey key = widened(server, key_in(request));
  const auto published = server.in_force();
  const Snapshot& snapshot = published->snapshot;
  const server::Selector selector(key, snapshot);
  const Host* host = host_of(key, selector, snapshot);
  const std::vector<Address> addresses = addresses_of(server, selector, host);
  const std::span shown(addresses.data(), std::min(max_shown, addresses.size()));

  const auto* leased = std::get_if<Prefix>(&key);
  const uint8_t length = leased != nullptr ? leased->length : 0;
  Json list = Json::array();
  const std::vector<server::AddressRecord> records = server::records_at(server, shown);
  for (const server::AddressRecord& record : records)
    list.push_back(address_json(record, length, snapshot, server.clock().skew()));
  Json json{{"host", host != nullptr ? Json(host->name) : Json()},
            {"boot", profile_name(host != nullptr ? host->lasting_boot() : 0, snapshot)},
            {"boot-once", profile_name(host != nullptr ? host->switched.once : 0, snapshot)},
            {"addresses", std::move(list)},
            {"omitted", addresses.size() - shown.size()}};
  const server::History history = server::recent_history(
      server.store(), [&](Change change) { return selector.covers(change); }, {.entries = events},
      server.events_without(selector.event_keys()));
  const server::LastDecisions last = decisions_of(server, key, host, records, history);
  json["last-request"] = decision_json(last.request);
  json["last-boot"] = decision_json(last.boot);
  json["refused"] = refused_of(server, key, host, records);
  add_history(json, server, history);

  const auto* name = std::get_if<std::string>(&key);
  if (name != nullptr && host == nullptr && addresses.empty() && json["history"].empty()) {
    throw HttpError(404, fmt::format("\"{}\" is no address, MAC or known host; `leasectl hosts` "
                                     "lists the hosts",
                                     to_printable(bytes_of(*name))));
  }
  return json;
}

}  // namespace

HttpResponse show(const ServerView& server, const HttpRequest& request) {
  return json_response(show_json(server, request));
}

HttpResponse get_observed(const ServerView& server, const HttpRequest& request) {
  return json_response(observed_json(server, request));
}

}  // namespace leasehold::api
