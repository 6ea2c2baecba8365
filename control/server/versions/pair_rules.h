#pragma once

#include "control/server/versions/host_change.h"

// The servers of a pair never talk, so each refuses by itself what could give an address to two
// machines. The store remembers which server it belongs to. The checks throw ChangeRejected.

namespace leasehold::server::pair_rules {

// The stored share, or else this machine's.
PairShare share(const config::Config& config, const Network& network, const Store& store);

// This machine must be the store's server, by the stored version or by the file that it starts
// with.
void check_start(const config::Config& stored, const config::Config& started_with,
                 const Network& network, const Store& store);

// A new version of the file, which is compiled.
struct FileChange {
  const config::Config& config_before;
  const PublishedSnapshot& before;
  const config::Config& config;
  const Snapshot& next;
  const config::Config& started_with;
  const Network& network;
  const ChangeTerms& terms;
};
// The batch gets the share, if that changes.
void check_file(const FileChange& change, WriteBatch& batch, std::vector<std::string>& warnings);

// A change through the API.
void check_hosts(const Snapshot& before, const ChangeTerms& terms, HostPlan& plan);

}  // namespace leasehold::server::pair_rules
