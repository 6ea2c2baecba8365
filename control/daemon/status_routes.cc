#include "control/daemon/status_routes.h"

#include <nlohmann/json.hpp>

#include "control/api/json.h"
#include "control/core/core.h"
#include "control/daemon/premises.h"
#include "control/events/notifier.h"
#include "dataplane/wire/dhcp4.h"
#include "dataplane/wire/dhcp6.h"

namespace leasehold {
namespace {

using api::Json;

// "discover", "solicit"; DHCPv6 has a 6 behind the names that both families use.
std::string message_name(size_t index) {
  const auto type = static_cast<uint8_t>(index % Statistics::types_per_family);
  if (index < Statistics::types_per_family) return std::string(to_string(static_cast<Type4>(type)));
  const auto v6 = static_cast<Type6>(type);
  const bool shared = v6 == Type6::request || v6 == Type6::release || v6 == Type6::decline;
  return std::string(to_string(v6)) + (shared ? "6" : "");
}

std::string drop_name(size_t index) { return std::string(drop_texts.at(index).name); }

// Summed over the workers, without the zeros.
template <size_t size>
Json totals(const Crew& crew, std::array<Counter, size> Statistics::* counters,
            std::string (*name_of)(size_t)) {
  Json json = Json::object();
  for (size_t index = 0; index < size; ++index) {
    uint64_t total = 0;
    for (unsigned worker = 0; worker < crew.size(); ++worker)
      total += (crew.statistics(worker).*counters)[index].get();
    if (total != 0) json[name_of(index)] = total;
  }
  return json;
}

uint64_t total(const Crew& crew, Counter Statistics::* counter) {
  uint64_t sum = 0;
  for (unsigned worker = 0; worker < crew.size(); ++worker)
    sum += (crew.statistics(worker).*counter).get();
  return sum;
}

Json ports_json(const Runtime& runtime, const Edition* edition) {
  Json ports = Json::array();
  for (size_t index = 0; index < runtime.ports().size(); ++index) {
    const auto port = static_cast<uint16_t>(index);
    const PortFacts facts = runtime.ports()[port];
    const PortCounters counters = runtime.counters(port);
    const Attachment* attachment =
        edition != nullptr ? edition->snapshot.topology->attachment(port, 0) : nullptr;
    ports.push_back(
        {{"interface", facts.name},
         {"driver", facts.driver_name},
         {"queues", facts.queues},
         {"up", attachment != nullptr && attachment->interface.up && runtime.link(port).up},
         {"received", counters.received},
         {"sent", counters.sent},
         {"device-drops", counters.device_drops},
         {"device-errors", counters.device_errors},
         {"transmit-full", counters.transmit_full},
         {"no-buffer", counters.no_buffer},
         {"hand-over-full", counters.hand_over_full},
         {"twin-drops", counters.twin_drops},
         {"interrupts", counters.interrupts}});
  }
  return ports;
}

Json draining_until(Core& core) {
  Seconds until = 0;
  for (const auto& [subnet, tally] : core.draining.take()) until = std::max(until, tally.until);
  return until != 0 ? api::lease_time_json(until, core.clock.skew()) : Json();
}

const char* store_state(const Committer& committer) {
  if (committer.is_stalled()) return "stalled";
  return committer.is_disk_full() ? "full" : "ok";
}

Json status_json(Core& core, const Runtime& runtime, const Warnings& warnings) {
  const Crew& crew = core.crew;
  const auto edition = core.publisher.current();
  const Watch::Counts observed = core.watch.counts();
  return {{"serving", crew.is_serving()},
          {"version", LEASEHOLD_VERSION},
          {"config-version", edition ? edition->snapshot.version : 0},
          {"ports", ports_json(runtime, edition.get())},
          {"leases",
           {{"active", crew.count(Use::active)},
            {"draining", crew.count(Use::draining)},
            {"declined", crew.count(Use::declined)},
            {"offered", crew.count(Use::offered)}}},
          {"draining-until", draining_until(core)},
          {"observed", {{"addresses", observed.observations}, {"conflicts", observed.conflicts}}},
          {"store",
           {{"state", store_state(core.committer)},
            {"head", core.store.head()},
            {"backlog", core.store.backlog()},
            {"parked-replies", total(crew, &Statistics::parked)}}},
          {"received", totals(crew, &Statistics::received, message_name)},
          {"sent", totals(crew, &Statistics::sent, message_name)},
          {"drops", totals(crew, &Statistics::drops, drop_name)},
          {"refusals", totals(crew, &Statistics::refusals, drop_name)},
          {"handed-over", total(crew, &Statistics::handed_over)},
          {"relay-information-omitted", total(crew, &Statistics::relay_information_omitted)},
          {"warnings", warnings.all()}};
}

// The addresses of each pool, by its index, that are a host's or the network's own.
std::vector<uint64_t> set_aside(const Snapshot& snapshot) {
  std::vector<uint64_t> counts(snapshot.topology->pool_count);
  const auto count = [&](Address address) {
    if (const Pool* pool = snapshot.topology->subnet_or_stray(address).pool_of({address, 0}))
      ++counts[pool->index];
  };
  snapshot.hosts->for_each([&](const Host& host) { std::ranges::for_each(host.addresses, count); });
  for (const Subnet& subnet : snapshot.topology->subnets) {
    for (const Address address : subnet.excluded) {
      if (snapshot.hosts->by_address(address) == nullptr) count(address);
    }
  }
  return counts;
}

Json pool_json(const Subnet& subnet, const Pool& pool, const UseCounts& counts, uint64_t reserved) {
  const uint64_t leased = counts[Use::active] + counts[Use::draining];
  const uint64_t taken =
      leased + counts[Use::offered] + counts[Use::declined] + counts[Use::observed] + reserved;
  Json json{{"subnet", to_string(subnet.cidr)},
            {"link", subnet.link->name.empty() ? Json() : Json(subnet.link->name)},
            {"range", to_string(pool.range)},
            {"size", pool.size()},
            {"leased", leased},
            {"offered", counts[Use::offered]},
            {"declined", counts[Use::declined]},
            {"observed", counts[Use::observed]},
            {"reserved", reserved},
            {"free", pool.size() - std::min(taken, pool.size())}};
  if (pool.kind() == Kind::prefix) json["delegated-length"] = pool.delegated_length;
  return json;
}

Json draining_json(Core& core) {
  Json list = Json::array();
  for (const auto& [subnet, tally] : core.draining.take()) {
    list.push_back({{"subnet", subnet.address ? Json(to_string(subnet)) : Json()},
                    {"retired", tally.retired},
                    {"range", to_string(tally.extent)},
                    {"leases", tally.leases},
                    {"until", api::lease_time_json(tally.until, core.clock.skew())}});
  }
  return list;
}

Json pools_json(Core& core) {
  Json pools = Json::array();
  if (const auto edition = core.publisher.current()) {
    const std::vector<uint64_t> reserved = set_aside(edition->snapshot);
    for (const Subnet& subnet : edition->snapshot.topology->subnets) {
      for (const Pool& pool : subnet.pools) {
        pools.push_back(
            pool_json(subnet, pool, (*edition->stock)[pool].counts, reserved[pool.index]));
      }
    }
  }
  return {{"pools", std::move(pools)}, {"draining", draining_json(core)}};
}

}  // namespace

void add_status_routes(api::Router& router, Core& core, const Premises& premises,
                       const events::Notifier* notifier) {
  router.add("GET", "/v1/status", [&, notifier](const api::Request&) {
    Json status = status_json(core, premises.runtime, premises.warnings);
    status["notify"] = notifier != nullptr ? notifier->status() : Json::array();
    premises.complete_status(status);
    return api::json_response(status);
  });
  router.add("GET", "/v1/pools",
             [&](const api::Request&) { return api::json_response(pools_json(core)); });
}

}  // namespace leasehold
