#pragma once

#include "control/config/config.h"
#include "control/server/versions/published_snapshot.h"

namespace leasehold::server {

// Hosts to store and to delete, all or none. They are rows beside the file's versions.
struct HostChange {
  std::vector<std::string> put;  // JSON with the keys of [[host]]; replaces a stored namesake
  std::vector<std::string> remove;
  std::optional<config::Removal> removal;
};

// What a HostChange comes to.
struct HostPlan {
  std::shared_ptr<const HostIndex> hosts;
  ChangeScope scope;
  std::vector<std::string> names;  // of those put, in their order
  std::vector<std::string> warnings;
};

inline constexpr size_t max_hosts = 2'000'000;

// These throw ChangeRejected.
HostPlan plan_hosts(const HostChange& change, const Snapshot& current);
std::shared_ptr<const HostIndex> with_boot_profile(const Snapshot& current,
                                                   const std::string& host_name,
                                                   const std::optional<std::string>& profile);
// Only a topology tells which subnets share a link.
void check_ports_on_links(const Snapshot& next, std::string_view file_name);
// The stored hosts of `current`, with these in the place of its file's.
std::shared_ptr<const HostIndex> with_file_hosts(const HostIndex& current, std::vector<Host> hosts,
                                                 std::string_view file_name);

}  // namespace leasehold::server
