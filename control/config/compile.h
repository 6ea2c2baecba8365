#pragma once

#include <functional>
#include <memory>

#include "control/config/config.h"
#include "dataplane/snapshot/topology.h"

namespace leasehold::config {

// A subnet or prefix pool that has left the configuration, with what its leases are answered from.
struct RetiredSubnet {
  Prefix cidr;
  Address anchor;  // an address of the link that it was on
  std::string link;
  SubnetPolicy policy = draining_policy;  // with its retained_settings
  std::vector<Option> options;
  std::vector<Buffer> interface_ids;

  bool operator==(const RetiredSubnet&) const = default;
};

// What a snapshot carries forward from earlier ones, for as long as leases depend on it.
struct RetainedRanges {
  std::vector<RetiredSubnet> retired;
  std::vector<Range> blocked;
  std::vector<Range> stranded;

  bool empty() const { return retired.empty() && blocked.empty() && stranded.empty(); }
  bool operator==(const RetainedRanges&) const = default;
};

// All that a topology is made from.
struct CompileInput {
  const Config& config;
  const Network& network;
  RetainedRanges retained;
  // Until when machines may hold a pool's addresses without a lease on record, and until when a
  // restored lease may be out of date. 0 for no time at all.
  std::function<Seconds(Range pool)> unknown_until = [](Range) { return Seconds{0}; };
  Seconds restored_until = 0;
  unsigned workers = 1;
  const Topology* previous = nullptr;  // links stay with their owners where they can
  PairShare share = PairShare::all;
};

std::shared_ptr<const Topology> compile_topology(const CompileInput& input);

// A step of that. It groups the subnets, which are in the input's order, into links with an owner
// each.
void form_links(Topology& topology, const CompileInput& input);

}  // namespace leasehold::config
