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

// What tells one client from another. Either part may be none.
struct Identity {
  Mac mac;
  uint64_t id = 0;  // the digest of its client-id or DUID
};

// Of the hosts whose port holds on the links of their reservations. The name is passed over.
const Host* host_on_link(const HostIndex& hosts, PortDigests port, const Link& link,
                         std::string_view except = {});

// The compiled configuration. Workers only read it, and it shares its parts with its parent.
struct Snapshot {
  uint32_t version = 0;
  uint64_t serial = 0;  // counts every publication, also those that make no new version
  std::shared_ptr<const Topology> topology;
  std::shared_ptr<const HostIndex> hosts;
  Buffer server_duid;
  std::shared_ptr<const TaggedOptions> tagged;  // null unless [dnsmasq] gives options
  // Set on a node that serves without its cluster: no lease that it gives may end later.
  Seconds latest_end = infinite;

  bool is_in_grace() const { return latest_end != infinite; }

  Place place(Prefix leased) const;
  Place place_in(const Subnet& subnet, Prefix leased) const;

  // The host of a lease, given its MAC and the host that it was granted under.
  const Host* host_of(Mac mac, HostId granted_under) const;

  // RFC 3046 §3: the port with its switch, then the port alone, then the switch alone. Of each, one
  // that holds behind this relay or on this link comes before one that holds anywhere.
  const Host* host_at(PortDigests port, Address relay, const Link& link) const;
  // Whether two clients that are both that host are also one machine.
  bool is_one_holder(const Host& host, Identity one, Identity other) const;
  // Whether it is the server's or a router's. One that only [dnsmasq] names as a router is not, and
  // may be reserved: Neutron's next hop can be an instance. Pools skip both.
  bool is_infrastructure(const Subnet& subnet, Address address) const;

  // Visits what a host has reserved of one kind on a link, with its subnet.
  template <class Visitor>
  void for_each_reserved(const Host& host, const Link& link, Kind kind, Visitor visit) const {
    host.for_each_reservation([&](Prefix reserved) {
      if (kind_of(reserved) != kind) return;
      for (const Subnet* subnet : link.subnets(family_of(kind))) {
        if (can_reserve(*subnet, reserved)) visit(reserved, *subnet);
      }
    });
  }
  // If not, the subnet gives it to no host that reserves it.
  bool can_reserve(const Subnet& subnet, Prefix reserved) const;

  // Whether a lease may go on being extended; if not, it drains. A host's pool address gives way
  // to its reserved one, but only once that is within reach, which `is_within_reach` tells.
  template <class Predicate>
  bool keeps(const Place& place, const Host* host, Predicate is_within_reach) const {
    if (!place.admits(host)) return false;
    if (host == nullptr || place.pool == nullptr) return true;
    bool superseded = false;
    for_each_reserved(
        *host, *place.subnet->link, place.pool->kind(),
        [&](Prefix reserved, const Subnet&) { superseded |= is_within_reach(reserved); });
    return !superseded;
  }
};

}  // namespace leasehold
