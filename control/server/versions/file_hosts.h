#pragma once

#include "base/line_origins.h"
#include "dataplane/snapshot/snapshot.h"

// The hosts of a new configuration file, among the others. These throw ChangeRejected.

namespace leasehold::server {

// The stored hosts of `current`, with these in the place of its file's.
std::shared_ptr<const HostIndex> with_file_hosts(const HostIndex& current, std::vector<Host> hosts,
                                                 std::string_view file_name,
                                                 const LineOrigins& origins);
// Only a topology tells which subnets share a link.
void check_ports_on_links(const Snapshot& next, std::string_view file_name);

}  // namespace leasehold::server
