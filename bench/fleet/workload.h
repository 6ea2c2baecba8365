#pragma once

#include "dataplane/snapshot/network.h"
#include "tools/leasestorm/plan.h"

namespace leasehold::bench {

// A fleet behind relays: firmware of four kinds with boot profiles and option 82, in random order.
struct Workload {
  Family family = Family::v4;
  uint32_t leases = 1'000'000;
  uint32_t hosts = 100'000;  // of those machines, the ones with a reserved address
  uint32_t links = 4000;
  // Also two operating systems with host names, circuit-ids in text, option sets and classes.
  bool varied = false;

  // From the words `4|6 LEASES HOSTS LINKS plain|varied`. Throws Error.
  static Workload parse(std::span<char*> words);
  static constexpr size_t word_count = 5;

  // The configuration's subnets, hosts and profiles.
  std::string config() const;
  // Each machine takes one turn.
  storm::LoadPlan plan() const;
};

inline constexpr Mac server_mac{{2, 0, 0, 0, 0, 1}};

// One interface, on port 0.
Network server_network();

}  // namespace leasehold::bench
