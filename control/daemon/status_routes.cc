#include "control/daemon/status_routes.h"

#include <nlohmann/json.hpp>

#include "control/api/json.h"
#include "control/core/core.h"
#include "control/core/host_checks.h"
#include "control/daemon/premises.h"
#include "control/events/notifier.h"
#include "control/monitoring/readings.h"

namespace leasehold {
namespace {

using api::Json;

// Without the zeros. DHCPv6 has a 6 behind the names of the exchange that both families use.
Json messages_json(std::span<const MessageCount> messages) {
  Json json = Json::object();
  for (const auto& [family, type, count] : messages) {
    const bool shared = type == "request" || type == "release" || type == "decline";
    const std::string name = std::string(type) + (shared && family == Family::v6 ? "6" : "");
    if (count != 0) json[name] = json.value(name, uint64_t{0}) + count;
  }
  return json;
}

Json reasons_json(std::span<const uint64_t> counts) {
  Json json = Json::object();
  for (size_t reason = 0; reason < drop_count; ++reason) {
    if (counts[reason] != 0) json[std::string(drop_texts[reason].name)] = counts[reason];
  }
  return json;
}

Json ports_json(std::span<const PortReading> readings) {
  Json ports = Json::array();
  for (const PortReading& port : readings) {
    Json json{{"interface", port.facts.name},       {"driver", port.facts.driver_name},
              {"queues", port.facts.queues},        {"up", port.up},
              {"received", port.counters.received}, {"sent", port.counters.sent}};
    for (const auto& [cause, count] : port.losses()) json[std::string(cause)] = count;
    json["interrupts"] = port.counters.interrupts;
    ports.push_back(std::move(json));
  }
  return ports;
}

Json leases_json(const Crew& crew) {
  Json json;
  for (const auto& [state, count] : leases_by_state(crew)) json[std::string(state)] = count;
  return json;
}

Json probing_json(const Core& core) {
  Json periods = Json::array();
  for (const UnknownHolders::Period& period : core.configurator.probing()) {
    periods.push_back({{"reason", name_of(period.cause)},
                       {"why", explanation(period.cause)},
                       {"until", api::lease_time_json(period.until, core.clock.skew())}});
  }
  return periods;
}

Json status_json(Core& core, const Premises& premises) {
  const auto edition = core.publisher.current();
  const Traffic traffic(core.crew);
  const Watch::Counts observed = core.watch.counts();
  const Seconds until = draining_until(core);
  std::vector<std::string> warnings = premises.warnings.all();
  if (edition)
    std::ranges::copy(idle_reservations(edition->snapshot), std::back_inserter(warnings));
  return {{"serving", core.crew.is_serving()},
          {"version", LEASEHOLD_VERSION},
          {"config-version", edition ? edition->snapshot.version : 0},
          {"ports", ports_json(read_ports(premises.runtime, &core))},
          {"leases", leases_json(core.crew)},
          {"draining-until", until != 0 ? api::lease_time_json(until, core.clock.skew()) : Json()},
          {"observed", {{"addresses", observed.observations}, {"conflicts", observed.conflicts}}},
          {"probing", probing_json(core)},
          {"store",
           {{"state", store_state(core.committer)},
            {"head", core.store.head()},
            {"backlog", core.store.backlog()},
            {"parked-replies", traffic.parked}}},
          {"received", messages_json(traffic.received)},
          {"sent", messages_json(traffic.sent)},
          {"drops", reasons_json(traffic.drops)},
          {"refusals", reasons_json(traffic.refusals)},
          {"handed-over", traffic.handed_over},
          {"relay-information-omitted", traffic.relay_information_omitted},
          {"warnings", warnings}};
}

Json meanings_json() {
  Json meanings;
  for (const DropText& text : std::span(drop_texts).subspan(1))
    meanings[std::string(text.name)] = text.meaning;
  return {{"reasons", std::move(meanings)}};
}

}  // namespace

void add_status_routes(api::Router& router, Core& core, const Premises& premises,
                       const events::Notifier* notifier) {
  router.add("GET", "/v1/status", [&, notifier](const api::Request&) {
    Json status = status_json(core, premises);
    status["notify"] = notifier != nullptr ? notifier->status() : Json::array();
    premises.complete_status(status);
    return api::json_response(status);
  });
  router.add("GET", "/v1/reasons",
             [](const api::Request&) { return api::json_response(meanings_json()); });
}

}  // namespace leasehold
