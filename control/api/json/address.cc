#include "control/api/json/address.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/server/leases/release.h"
#include "control/services/events/lease_json.h"
#include "dataplane/leases/slot.h"
#include "dataplane/snapshot/tagged_options.h"

namespace leasehold::api {
namespace {

Json mac_json(Mac mac) { return mac ? Json(to_string(mac)) : Json(); }

std::string at_line(unsigned line, const Snapshot& snapshot) {
  return line != 0 ? fmt::format(" ({})", snapshot.topology->origins.name(line)) : "";
}

// A pool of prefixes holds none of length 0, yet an address in it is not outside every pool.
Place place_of(const Snapshot& snapshot, Prefix leased) {
  const Place place = snapshot.place(leased);
  if (place.is_managed() || leased.length != 0) return place;
  for (const Pool& pool : place.subnet->pools) {
    if (pool.delegated_length != 0 && pool.range.contains(leased.address) &&
        is_in_share({leased.address, pool.delegated_length}, pool.share))
      return {place.subnet, &pool};
  }
  return place;
}

std::string origin_of(const Host& host, const Snapshot& snapshot) {
  if (host.listing)
    return fmt::format(" ({}:{})", to_printable(bytes_of(host.listing->file)), host.listing->line);
  return host.line != 0 ? at_line(snapshot.hosts->line_of(host), snapshot)
                        : " (added through the API)";
}

std::string where(const Place& place, Address address, const Snapshot& snapshot) {
  if (const Host* host = place.reserved_for) {
    return fmt::format("reserved for host {}{}", host->name, origin_of(*host, snapshot));
  }
  if (place.pool != nullptr)
    return fmt::format("in pool {}{}", to_string(place.pool->range),
                       at_line(place.pool->line, snapshot));
  if (snapshot.topology->subnet_at(address) == nullptr) return "in no subnet";
  const std::string subnet = to_string(place.subnet->cidr) + at_line(place.subnet->line, snapshot);
  if (place.subnet->retired) return "in the removed subnet " + to_string(place.subnet->cidr);
  if (snapshot.is_infrastructure(*place.subnet, address) ||
      (snapshot.tagged && snapshot.tagged->routers().contains(address)))
    return "this server's or a router's, in subnet " + subnet;
  const auto covers_it = [&](const Pool& pool) { return pool.range.contains(address); };
  const auto pool = std::ranges::find_if(place.subnet->pools, covers_it);
  if (pool != place.subnet->pools.end() &&
      !is_in_share({address, pool->delegated_length}, pool->share))
    return "in the other server's share of pool " + to_string(pool->range);
  return "in no pool of subnet " + subnet;
}

std::string why_it_drains(const Slot& lease, const Place& place, const Snapshot& snapshot) {
  if (place.subnet->retired) return "its subnet is not configured";
  if (!place.is_managed() && snapshot.topology->is_others(lease.leased()))
    return "it is in the other server's share";
  if (!place.is_managed()) return "no pool or reservation covers it";
  if (place.admits(snapshot.host_of(lease.mac, lease.host)))
    return "its host has a reserved address to move to";
  return place.reserved_for != nullptr ? "it is reserved for another machine"
                                       : "its pool is for known hosts only";
}

std::string why_held(Change row, const Place& place, const Snapshot& snapshot) {
  const Slot slot = Slot::from(row);
  if (slot.use == Use::active) return "leased";
  if (slot.use == Use::declined) return "quarantined, because a client found it in use";
  return fmt::format("draining, because {}; its next renewal is {}",
                     why_it_drains(slot, place, snapshot),
                     slot.has(change_flag::evicted) ? "refused" : "not extended");
}

std::string how_it_ended(const ChangeHead& head) {
  if (server::is_operators_release(head)) return "an operator released it";
  switch (head.event) {
    case Event::released: return "its last holder released it";
    case Event::expired: return "its last lease expired";
    case Event::forgotten: return "its quarantine is over";
    default: return fmt::format("its last lease was {}", to_string(head.event));
  }
}

std::string why(const server::AddressRecord& record, const Place& place, const Snapshot& snapshot) {
  const auto row = record.row();
  if (row && record.is_held()) return why_held(*row, place, snapshot);
  if (record.observation) {
    return record.observation->source == server::Observation::Source::relay
               ? "a relay has given it as its own"
               : "observed in use without a lease";
  }
  return fmt::format("{}; {}", place.is_managed() ? "free" : "not given out by this server",
                     row ? how_it_ended(row->head()) : "no lease is on record");
}

std::string_view state_of(const server::AddressRecord& record, const Place& place) {
  if (record.is_held()) return to_string(record.state());
  if (record.observation) return "observed";
  return place.is_managed() ? "free" : "unmanaged";
}

Mac holder_of(const server::AddressRecord& record) {
  if (const auto row = record.row(); row && record.is_held()) return row->head().mac;
  return record.observation ? record.observation->mac : Mac();
}

void add_place(Json& json, const Place& place, Address address, const Snapshot& snapshot) {
  const Subnet* subnet = snapshot.topology->subnet_at(address);
  json["where"] = where(place, address, snapshot);
  json["subnet"] = subnet != nullptr ? Json(to_string(subnet->cidr)) : Json();
  json["pool"] = place.pool != nullptr ? Json(to_string(place.pool->range)) : Json();
  json["reserved-for"] = place.reserved_for != nullptr ? Json(place.reserved_for->name) : Json();
}

}  // namespace

Json observation_json(const server::Observation& observation, int64_t skew_s) {
  return {{"address", to_string(observation.address)},
          {"mac", mac_json(observation.mac)},
          {"first-seen", lease_time_json(observation.first_seen, skew_s)},
          {"last-seen", lease_time_json(observation.last_seen, skew_s)},
          {"source", name_of(observation.source)},
          {"conflict-with", mac_json(observation.conflict_with)}};
}

Json address_json(const server::AddressRecord& record, uint8_t length, const Snapshot& snapshot,
                  int64_t skew_s) {
  const auto row = record.row();
  const Prefix leased{record.address, row ? row->head().prefix_length : length};
  const Place place = place_of(snapshot, leased);
  Json json{{"address", to_string(leased.address)}};
  if (leased.length != 0) json["prefix-length"] = leased.length;
  json["state"] = state_of(record, place);
  json["mac"] = mac_json(holder_of(record));
  json["why"] = why(record, place, snapshot);
  add_place(json, place, leased.address, snapshot);
  if (row) json["lease"] = services::lease_json(*row, skew_s);
  if (record.observation) json["observation"] = observation_json(*record.observation, skew_s);
  return json;
}

}  // namespace leasehold::api
