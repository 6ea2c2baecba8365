#include <nlohmann/json.hpp>

#include "control/api/handlers/cluster.h"
#include "control/api/monitoring/counters.h"
#include "control/api/routes.h"
#include "control/http/json.h"
#include "control/server/server_view.h"
#include "control/server/versions/host_checks.h"
#include "control/server/versions/own_file.h"

namespace leasehold::api {
namespace {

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

Json ports_json(std::span<const PortStatus> readings) {
  Json ports = Json::array();
  for (const PortStatus& port : readings) {
    Json json{{"interface", port.facts.name},       {"driver", port.facts.driver_name},
              {"queues", port.facts.queues},        {"up", port.up},
              {"received", port.counters.received}, {"sent", port.counters.sent}};
    for (const auto& [cause, count] : port.losses()) json[std::string(cause)] = count;
    json["interrupts"] = port.counters.interrupts;
    ports.push_back(std::move(json));
  }
  return ports;
}

Json leases_json(const ServerView& server) {
  Json json;
  for (const auto& [state, count] : leases_by_state(server)) json[std::string(state)] = count;
  return json;
}

Json probing_json(const ServerView& server) {
  Json periods = Json::array();
  for (const server::UnknownHolders::Period& period : server.probing()) {
    periods.push_back({{"reason", name_of(period.cause)},
                       {"why", explanation(period.cause)},
                       {"until", lease_time_json(period.until, server.clock().skew())}});
  }
  return periods;
}

Json status_json(const ServerView& server, const Process& process) {
  const auto published = server.published();
  const TrafficCounters traffic(server);
  const server::NeighbourMonitor::Counts observed = server.neighbours().counts();
  const Seconds until = draining_until(server);
  std::vector<std::string> warnings = process.warnings().all();
  if (published)
    std::ranges::copy(server::idle_reservations(published->snapshot), std::back_inserter(warnings));
  return {{"serving", server.is_serving()},
          {"version", LEASEHOLD_VERSION},
          {"config-version", published ? published->snapshot.version : 0},
          {"ports", ports_json(port_statuses(process.runtime(), &server))},
          {"leases", leases_json(server)},
          {"draining-until", until != 0 ? lease_time_json(until, server.clock().skew()) : Json()},
          {"observed", {{"addresses", observed.observations}, {"conflicts", observed.conflicts}}},
          {"probing", probing_json(server)},
          {"store",
           {{"state", store_state(server)},
            {"head", server.store().head()},
            {"backlog", server.store().backlog()},
            {"parked-replies", traffic.parked}}},
          {"received", messages_json(traffic.received)},
          {"sent", messages_json(traffic.sent)},
          {"drops", reasons_json(traffic.drops)},
          {"refusals", reasons_json(traffic.refusals)},
          {"handed-over", traffic.handed_over},
          {"relay-information-omitted", traffic.relay_information_omitted},
          {"warnings", warnings}};
}

// Only the active server compares its file with each version.
Json drift_json(const Process& process) {
  const server::own_file::Drift drift = server::own_file::drift(process.store());
  if (drift.count == 0 || !process.active()) return {};
  return {{"file", drift.file}, {"count", drift.count}, {"tables", drift.tables}};
}

Json meanings_json() {
  Json meanings;
  for (const DropText& text : std::span(drop_texts).subspan(1))
    meanings[std::string(text.name)] = text.meaning;
  return {{"reasons", std::move(meanings)}};
}

}  // namespace

HttpResponse get_status(Process& process, const HttpRequest& request) {
  Json status = status_json(*process.view(), process);
  Json& consumers = status["notify"] = Json::array();
  for (services::ConsumerStatus& each : process.consumers()) {
    // It quotes what a hook or a webhook said, which may repeat a secret.
    if (request.role != AccessRole::admin && !each.last_error.empty())
      each.last_error = "the cause is in the server's log, and is shown to an admin";
    consumers.push_back(to_json(each));
  }
  status["drift"] = drift_json(process);
  status["uptime"] = (std::chrono::steady_clock::now() - process.started) / std::chrono::seconds(1);
  status["workers"] = process.settings().workers;
  if (const cluster::Member* member = process.cluster())
    status["cluster"] = cluster_json(*member, process.clock());
  return json_response(status);
}

HttpResponse get_reasons(Process& /*process*/, const HttpRequest& /*request*/) {
  return json_response(meanings_json());
}

}  // namespace leasehold::api
