#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <deque>
#include <map>

#include "base/line_origins.h"
#include "base/seconds.h"
#include "dataplane/snapshot/client_class.h"
#include "dataplane/snapshot/hash.h"
#include "dataplane/snapshot/network.h"
#include "dataplane/snapshot/option_set.h"
#include "dataplane/snapshot/pair_share.h"
#include "dataplane/snapshot/policy.h"
#include "dataplane/snapshot/prefix_map.h"
#include "dataplane/snapshot/relay_patterns.h"

namespace leasehold {

// What a lease is for.
enum class Kind : uint8_t { address4, address6, prefix };

constexpr Kind kind_of(Prefix leased) {
  if (leased.address.is_v4()) return Kind::address4;
  return leased.length == 0 ? Kind::address6 : Kind::prefix;
}

constexpr Range range_of(Prefix leased) {
  return leased.length == 0 ? Range{leased.address, leased.address} : leased.range();
}

constexpr Family family_of(Kind kind) { return kind == Kind::address4 ? Family::v4 : Family::v6; }

// In these structures, what a request reads comes first.
struct alignas(64) Pool {
  Range range;
  uint32_t index = 0;            // among all pools of the topology
  uint8_t delegated_length = 0;  // 0 for a pool of addresses
  bool known_only = false;
  Probing probing = Probing::while_holders_are_unknown;
  bool depends_on_classes = false;  // as any may, once a pool is for classes
  Seconds unknown_until = 0;        // machines may hold its addresses without a lease on record
  Seconds lease_time = 0;
  OptionSet options;                        // with the subnet's and the server's beneath them
  std::vector<const ClientClass*> classes;  // if any, it is for their members alone
  Seconds reclaim_after = 0;                // of silence to probes, which ends a lease; 0 for never
  Seconds restored_until = 0;               // and a lease on record may have passed to another
  unsigned line = 0;
  PairShare share = PairShare::all;
  uint64_t share_size = 0;

  // Makes size() work, once the range is in place.
  void set_share(PairShare own);
  Kind kind() const { return kind_of({range.first, delegated_length}); }
  bool probes(Seconds now) const { return probing == Probing::always || now < unknown_until; }
  // The distance between two of its addresses or prefixes is 1 << step_bits().
  unsigned step_bits() const { return delegated_length == 0 ? 0 : 128U - delegated_length; }
  // The number of addresses or prefixes; of a larger pool only the first 2^62 are used.
  uint64_t whole_size() const;
  // The number of those that are in this server's share, and the first of them.
  uint64_t size() const { return share_size; }
  Address first_of_share() const;
  // In either share.
  bool holds(Address address, uint8_t length) const {
    if (length != delegated_length || !range.contains(address)) return false;
    return length == 0 || Prefix{address, length}.range().first == address;
  }
};

struct Link;

struct alignas(64) Subnet {
  static constexpr size_t few_pools = 4;

  Range range;
  const Link* link = nullptr;
  std::vector<Pool> pools;
  [[no_unique_address]] SubnetPolicy policy{
      .lease_time = 0, .offer_time = 0, .decline_time = 0, .max_leases = 0};
  bool retired = false;  // no longer configured, and kept for the leases that drain in it
  const BootProfile* boot = nullptr;

  Address own_address;            // the server's in this subnet
  std::vector<Address> excluded;  // the server's and the routers': nobody is given them. Sorted
  BootServer boot_server;         // own_address, with its text
  OptionSet options;
  std::vector<TagId> tags;
  std::vector<Buffer> interface_ids;  // by which DHCPv6 relays name its link
  Prefix cidr;
  unsigned line = 0;
  std::vector<const Pool*> sorted_pools;  // by address; only if there are many

  // Makes pool_of() work, once the pools are in place.
  void index_pools();
  // Not of a Prefix, which GCC would pass through the stack.
  const Pool* pool_of(Address address, uint8_t length = 0) const {
    if (pools.empty()) return nullptr;
    return pools.front().holds(address, length) ? &pools.front() : search_pools(address, length);
  }
  const Pool* search_pools(Address address, uint8_t length) const;
};

// Visits what a subnet covers: its own range, and those of its prefix pools.
template <class Visitor>
void for_each_range(const Subnet& subnet, Visitor visit) {
  visit(subnet.range);
  for (const Pool& pool : subnet.pools) {
    if (pool.kind() == Kind::prefix) visit(pool.range);
  }
}

// A guess that is never right.
inline const Subnet no_subnet{.range = {Address(1), Address()}};

// One wire, and the unit of ownership: one worker holds all of its leases.
struct alignas(64) Link {
  unsigned owner = 0;
  bool arriving = false;  // its owner has yet to be handed some of its leases
  // The configured first, then the retired.
  std::array<boost::container::small_vector<const Subnet*, 1>, 2> by_family;
  std::string name;

  std::span<const Subnet* const> subnets(Family family) const {
    const auto& members = by_family[static_cast<size_t>(family)];
    return {members.data(), members.size()};
  }
};

// An interface, and the link that its broadcasts come from.
struct alignas(64) Attachment {
  Interface interface;
  const Link* link = nullptr;
  Address address4;
  Address link_local;
  Address address6;
  std::array<BootServer, 2> boot_servers;  // address4 and address6, with their texts
};

// The subnets, links and interfaces. Its parts point at each other, so it never moves.
class Topology {
 public:
  Topology() = default;
  Topology(const Topology&) = delete;
  Topology& operator=(const Topology&) = delete;

  std::deque<Subnet> subnets;
  std::deque<Link> links;
  std::vector<Attachment> attachments;
  std::vector<Address> own_addresses;  // sorted
  std::vector<Address> server_ids;     // sorted: those that name this server in option 54
  std::vector<BootProfile> profiles;   // sorted by id
  std::vector<ClientClass> classes;
  ClassIndex classes_by_shape;
  ClassIndex classes_by_client;
  RelayPatterns relay_patterns;
  uint32_t pool_count = 0;
  bool has_one_owner = true;  // the first worker owns every link
  bool shortens_firmware_leases = false;
  PairShare share = PairShare::all;
  bool excludes_any = false;  // it has blocked ranges, or only a share of the pools
  RateLimits limits;
  std::vector<Range> may_query;  // those who get answers to leasequeries
  // Draining leases that overlap a pool of another prefix length. Sorted, and given to nobody.
  std::vector<Range> blocked;
  // Ranges with leases that a split has left on another link than their clients. Sorted.
  std::vector<Range> stranded;
  LineOrigins origins;  // of the line of each subnet, pool, host, class and profile

  // Makes the lookups below work, once the classes and subnets are in place.
  void index();
  // Once the links are formed. `previous` may be null.
  void index_classes(const Topology* previous);
  void index_attachments();

  // The subnet that covers an address or delegates a prefix; a configured one before a retired one.
  const Subnet* subnet_at(Address address) const;
  // Leases outside every subnet drain on a link of their own, which the first worker owns.
  const Subnet& subnet_or_stray(Address address) const {
    const Subnet* subnet = subnet_at(address);
    return subnet != nullptr ? *subnet : stray_subnet_;
  }
  // Null for none.
  const Subnet* subnet_named(Bytes interface_id) const;
  bool has_interface_ids() const { return !by_interface_id_.empty(); }
  // The host bits of the smallest configured subnet or prefix pool.
  unsigned least_host_bits(Family family) const { return configured_.least_host_bits(family); }
  const Attachment* attachment(uint16_t port, uint16_t vlan) const;
  const Attachment* untagged_attachment(uint8_t port) const { return untagged_[port]; }
  bool is_blocked(Prefix leased) const;
  // Whether it is in a pool, and there in the share of a pair's other server.
  bool is_others(Prefix leased) const;
  // Whether a client on `link` may hold this address from before a split.
  bool is_stranded(Address address, const Link& link) const;
  const BootProfile* profile(ProfileId id) const {
    const auto found = std::ranges::lower_bound(profiles, id, {}, &BootProfile::id);
    return found != profiles.end() && found->id == id ? &*found : nullptr;
  }
  bool is_own(Address address) const;
  // If not, its clients are behind relays.
  bool is_attached(const Link& link) const;

 private:
  void find_literal_options();

  PrefixMap configured_;
  PrefixMap retired_;
  std::map<uint64_t, const Subnet*> by_interface_id_;  // by its digest
  std::array<const Attachment*, 256> untagged_{};      // by port
  Link stray_link_;
  Subnet stray_subnet_{.link = &stray_link_, .retired = true};
};

// What a class's conditions on the relay and the subnet compare.
using AddressField = std::array<uint8_t, 16>;
AddressField field_of(Address address);
AddressField field_of(const Link& link, Family family);

// The prefix that a range of prefixes spans.
Prefix prefix_of(Range aligned);

}  // namespace leasehold
