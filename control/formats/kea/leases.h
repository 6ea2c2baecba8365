#pragma once

#include "control/formats/lease_record.h"

// Kea's memfile: a log of rows, in a file for each family.

namespace leasehold::formats {

class LeaseReading;

// Those of Kea 2.2. Later versions add the columns that they lack.
std::string_view kea_header(Family family);
std::string kea_row(const LeaseRecord& record, Seconds now, uint32_t subnet_id);
void read_kea_leases(LeaseReading& reading);

// Each file with those that Kea's clean-up has left beside it, in the order that Kea reads them.
std::vector<std::string> with_older_kea_files(const std::vector<std::string>& paths);

// From kea-dhcp6-serverid in the directory of a lease file. Empty if there is none.
Buffer kea_server_duid_beside(const std::string& path);

}  // namespace leasehold::formats
