#pragma once

#include "control/config/config.h"
#include "control/server/change_record.h"
#include "dataplane/snapshot/host_index.h"

// A change that hits most of a large fleet is likelier a file that was cut short, or a slip in a
// selector, than what its author meant.

namespace leasehold::server {

// How many things of a kind a change hits.
struct Share {
  bool is_most_of_many() const { return hit >= many && 2 * hit > all; }

  std::string_view verb;  // "remove"
  std::string_view noun;  // "subnets"
  size_t hit = 0;
  size_t all = 0;
  size_t many = 0;
};

inline constexpr size_t many_subnets = 20;  // or pools
inline constexpr size_t many_hosts = 100;

// Of the subnets, and of the pools. One that is merely resized does not count.
std::vector<Share> removed_ranges(const config::Config& before, const config::Config& after);
Share removed_file_hosts(const HostIndex& before, const HostIndex& after);

// Throws ChangeRejected for an unconfirmed one. A dry run gets a warning instead.
void require_confirmation(std::span<const Share> shares, const ChangeTerms& terms,
                          std::vector<std::string>& warnings);

}  // namespace leasehold::server
