#pragma once

#include <string>
#include <vector>

#include "lease-db/bytes.h"

namespace leasehold {

// As UTF-8 with plain line ends. Throws Error.
std::string load_lease_file(const std::string& path);

// Each file with those that Kea's clean-up has left beside it, in the order that Kea reads them.
std::vector<std::string> with_older_kea_files(const std::vector<std::string>& paths);

// Before [dnsmasq] lease-file overwrites another server's leases, they are copied beside it. The
// copies are numbered from 1.
std::string copy_aside_name(const std::string& path, unsigned number);
unsigned copies_aside(const std::string& path);

// From kea-dhcp6-serverid in the directory of a lease file. Empty if there is none.
Buffer kea_server_duid_beside(const std::string& path);

}  // namespace leasehold
