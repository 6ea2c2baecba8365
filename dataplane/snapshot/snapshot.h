#pragma once

#include "dataplane/snapshot/host_index.h"
#include "dataplane/snapshot/topology.h"

namespace leasehold {

class TaggedOptions;

// Where an address lies in a snapshot.
struct Place {
  const Subnet* subnet = nullptr;  // never null in a Place that a snapshot gave
  const Pool* pool = nullptr;      // null if it is in none, or if it is reserved or excluded
  const Host* reserved_for = nullptr;

  // Whether this server gives the address to anybody at all.
  bool is_managed() const { return pool != nullptr || reserved_for != nullptr; }
  // `host` is null for a stranger.
  bool admits(const Host* host) const {
    if (host != nullptr && host->ignored) return false;
    if (reserved_for != nullptr) return reserved_for == host;
    return pool != nullptr && (host != nullptr || !pool->known_only);
  }
  const OptionSet& options() const { return pool != nullptr ? pool->options : subnet->options; }
};

// The compiled configuration. Workers only read it, and it shares its parts with its parent.
struct Snapshot {
  uint32_t version = 0;
  uint64_t serial = 0;  // counts every publication, also those that make no new version
  std::shared_ptr<const Topology> topology;
  std::shared_ptr<const HostIndex> hosts;
  Buffer server_duid;
  std::shared_ptr<const TaggedOptions> tagged;  // null unless [dnsmasq] gives options

  Place place(Prefix leased) const;
  Place place_in(const Subnet& subnet, Prefix leased) const;

  // The host of a lease, given its MAC and the host that it was granted under.
  const Host* host_of(Mac mac, HostId granted_under) const;

  // Visits the addresses of one kind that a host has reserved on a link, with their subnets.
  template <class Visitor>
  void for_each_reserved(const Host& host, const Link& link, Kind kind, Visitor visit) const {
    for (const Address address : host.addresses) {
      if (kind_of({address, 0}) != kind) continue;
      for (const Subnet* subnet : link.subnets(family_of(kind))) {
        if (!subnet->retired && subnet->range.contains(address)) visit(address, *subnet);
      }
    }
  }

  // Whether a lease may go on being extended; if not, it drains. A host's pool address gives way
  // to its reserved one, but only once that is within reach, which `is_within_reach` tells.
  template <class Predicate>
  bool keeps(const Place& place, const Host* host, Predicate is_within_reach) const {
    if (!place.admits(host)) return false;
    if (host == nullptr || place.pool == nullptr) return true;
    bool superseded = false;
    for_each_reserved(
        *host, *place.subnet->link, place.pool->kind(),
        [&](Address address, const Subnet&) { superseded |= is_within_reach(address); });
    return !superseded;
  }
};

}  // namespace leasehold
