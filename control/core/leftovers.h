#pragma once

#include <functional>

#include "control/config/config.h"
#include "dataplane/snapshot/topology.h"
#include "lease-db/change.h"

namespace leasehold {

class Store;

// A subnet or prefix pool that has left the configuration, with what its leases are answered from.
struct RetiredSubnet {
  Prefix cidr;
  Address anchor;  // an address of the link that it was on
  std::string link;
  bool identify_by_id = false;
  Address server_id;
  std::vector<Option> options;
  std::vector<Buffer> interface_ids;

  bool operator==(const RetiredSubnet&) const = default;
};

// What a snapshot carries forward from earlier ones, for as long as leases depend on it.
struct Leftovers {
  std::vector<RetiredSubnet> retired;
  std::vector<Range> blocked;
  std::vector<Range> stranded;

  bool empty() const { return retired.empty() && blocked.empty() && stranded.empty(); }
  bool operator==(const Leftovers&) const = default;
};

// Adds every subnet and prefix pool of `before` that `after` does not cover.
Leftovers retire(Leftovers leftovers, const Topology& before, std::span<const SubnetConfig> after);

// Tells whether `after` parts a stored lease from the link that its client is on.
std::function<bool(Change)> parting_test(const Topology& before, const Topology& after);

// Adds the ranges in which `after` parts a lease from the link that its client is on.
Leftovers strand(Leftovers leftovers, const Topology& before, const Topology& after,
                 const Store& store);

// Keeps what the stored leases still need, given a topology that was compiled with all of it.
// Only a search of everything finds ranges that must newly be blocked.
Leftovers still_needed(const Leftovers& leftovers, const Topology& topology, const Store& store,
                       bool search_everything);

// Sorted and disjoint.
std::vector<Range> prefix_pools_of(const Topology& topology);

}  // namespace leasehold
