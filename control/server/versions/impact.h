#pragma once

#include "control/config/config.h"
#include "dataplane/snapshot/snapshot.h"

namespace leasehold {
class Store;
}  // namespace leasehold

namespace leasehold::server {

// What a snapshot would do to the stored leases.
struct Impact {
  static constexpr size_t max_named = 1000;

  struct Lease {
    Prefix leased;
    Mac mac;
    Seconds ends;
    std::string host;
  };

  size_t displaced = 0;      // active now, and without a place then
  size_t stranded = 0;       // of those: only parted from their clients' link, and so not draining
  size_t restored = 0;       // draining now, and with a place then
  Seconds last_end = 0;      // of the displaced
  std::vector<Lease> named;  // the first of the displaced
};

// Of the leases in these ranges, which are sorted and disjoint, and of those that a change of the
// links parts from their clients.
Impact assess(const Topology& before, const Snapshot& next, config::Removal removal,
              const Store& store, std::span<const Range> ranges);

// What a version has done, by the events after `last`.
Impact impact_since(Seq last, uint32_t version, config::Removal removal, const Store& store);

// For on-removal = "refuse": the cause, then the leases.
std::vector<std::string> reasons_to_refuse(const Impact& impact);

}  // namespace leasehold::server
